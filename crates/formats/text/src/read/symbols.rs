//! The names that the whole module shares.

use std::borrow::Cow;
use std::fmt;

use bezoar_ir::{Attributes, Comdat, ComdatData, Context, Error, Global, Id, Metadata, Position, Table, Text, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// What follows a sigil. `%0` and `%"0"` are different names.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Name<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl Name<'_> {
    /// Empty for a number.
    #[inline]
    pub fn text(&self) -> &[u8] {
        if let Self::Text(text) = self { text } else { &[] }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Text(text) if text.is_empty())
    }

    pub fn into_owned(self) -> Name<'static> {
        match self {
            Self::Number(number) => Name::Number(number),
            Self::Text(text) => Name::Text(text.into_owned().into()),
        }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => String::from_utf8_lossy(text).fmt(formatter),
        }
    }
}

/// What a name stands for, and where it was defined or else first used.
#[derive(Clone, Copy)]
pub(super) struct Symbol<T> {
    pub meaning: T,
    pub position: Position,
    pub defined: bool,
}

pub(super) struct Namespace<T> {
    named: FxHashMap<Box<[u8]>, Symbol<T>>,
    numbered: FxHashMap<u32, Symbol<T>>,
}

impl<T> Default for Namespace<T> {
    fn default() -> Self {
        Self { named: Default::default(), numbered: Default::default() }
    }
}

impl<T: Copy> Namespace<T> {
    #[inline]
    pub fn get(&self, name: &Name<'_>) -> Option<Symbol<T>> {
        match name {
            Name::Number(number) => self.numbered.get(number).copied(),
            Name::Text(text) => self.named.get(&**text).copied(),
        }
    }

    pub fn set(&mut self, name: &Name<'_>, meaning: T, position: Position, defined: bool) {
        let symbol = Symbol { meaning, position, defined };
        match name {
            Name::Number(number) => self.numbered.insert(*number, symbol),
            Name::Text(text) => self.named.insert((**text).into(), symbol),
        };
    }

    /// The earliest use of a name that has no definition.
    pub fn first_undefined(&self) -> Option<(Name<'_>, Position)> {
        let named = self.named.iter().map(|(text, symbol)| (Name::Text((**text).into()), symbol));
        let all = named.chain(self.numbered.iter().map(|(&number, symbol)| (Name::Number(number), symbol)));
        let undefined = all.filter(|(_, symbol)| !symbol.defined).map(|(name, symbol)| (name, symbol.position));
        undefined.min_by_key(|&(_, position)| position)
    }
}

/// A struct, or in older text any other type.
#[derive(Clone, Copy)]
pub(super) struct NamedType {
    pub ty: Type,
    pub pointee: Option<Type>,
}

/// The numbered metadata nodes. They take the first ids, in the order of their definitions.
#[derive(Default)]
pub(super) struct NodeNumbers {
    /// So many nodes at the start are numbered 0, 1, 2 and so on.
    regular: u32,
    others: FxHashMap<u32, Metadata>,
}

impl NodeNumbers {
    pub fn count(&self) -> usize {
        self.regular as usize + self.others.len()
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<Metadata> {
        if number < self.regular { Some(Metadata::new(number as usize)) } else { self.others.get(&number).copied() }
    }

    /// Returns whether the number is new.
    #[inline]
    pub fn add(&mut self, number: u32) -> bool {
        if number == self.regular && self.others.is_empty() {
            self.regular += 1;
            return true;
        }
        number >= self.regular && self.others.insert(number, Metadata::new(self.count())).is_none()
    }
}

/// Function attributes as they are written: some spelled out, and some in groups that may be defined later.
#[derive(Default)]
pub(super) struct AttributeDraft {
    pub own: Attributes,
    pub groups: SmallVec<[u32; 2]>,
}

impl AttributeDraft {
    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.groups.is_empty()
    }

    /// The group that this consists of, if it is just one.
    pub fn only_group(&self) -> Option<u32> {
        if let ([group], true) = (&self.groups[..], self.own.is_empty()) { Some(*group) } else { None }
    }

    /// A group that is not defined is empty.
    pub fn resolve(mut self, symbols: &Symbols) -> Attributes {
        let groups = self.groups.iter().filter_map(|group| symbols.attribute_groups.get(group));
        groups.for_each(|group| self.own.merge(&group.own));
        self.own
    }
}

#[derive(Default)]
pub(super) struct Symbols {
    pub types: Namespace<NamedType>,
    pub globals: Namespace<Global>,
    pub comdat_names: Namespace<Comdat>,
    pub comdats: Table<Comdat, ComdatData>,
    pub attribute_groups: FxHashMap<u32, AttributeDraft>,
    pub nodes: NodeNumbers,
}

/// The label by which a `blockaddress` knows a block.
pub(super) fn label_key(context: &Context, name: &Name<'_>) -> Text {
    match name {
        Name::Text(text) => context.intern(text),
        Name::Number(number) => bezoar_upgrade::numbered_label(context, (*number).into()),
    }
}

pub(super) fn undefined_type(name: &Name<'_>, position: Position) -> Error {
    Error::new(position, format!("the type `%{name}` is not defined"))
}

pub(super) fn undefined_global(name: &Name<'_>, position: Position) -> Error {
    Error::new(position, format!("`@{name}` is not defined"))
        .with_help("declare it with `declare` if it is a function, or as an `external global`")
}
