//! Attributes of functions, parameters and results, interned as sets and as lists of sets.

mod kind;
mod memory;

use std::collections::BTreeMap;

pub use kind::*;
pub use memory::*;

use crate::{Align, Constant, Context, Type};

/// What an attribute carries.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttributeValue {
    None,
    Type(Type),
    Number(u64),
    /// Two integers: the first value in the range, and the first one past it.
    Range(Constant, Constant),
    /// The byte ranges of `initializes`.
    Ranges(Box<[(i64, i64)]>),
}

/// The attributes of one function, parameter or result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    /// One bit for each [`AttributeKind`].
    present: u128,
    /// Those that carry a value, in order of kind.
    values: Vec<(AttributeKind, AttributeValue)>,
    strings: BTreeMap<Box<[u8]>, Box<[u8]>>,
}

static NO_ATTRIBUTES: Attributes = Attributes { present: 0, values: Vec::new(), strings: BTreeMap::new() };

impl Attributes {
    /// A set of attributes that carry no value.
    pub fn of(kinds: &[AttributeKind]) -> Self {
        Self { present: kinds.iter().fold(0, |present, &kind| present | 1 << kind as u32), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.present == 0 && self.strings.is_empty()
    }

    #[inline]
    pub fn has(&self, kind: AttributeKind) -> bool {
        self.present >> kind as u32 & 1 != 0
    }

    #[inline]
    pub fn value(&self, kind: AttributeKind) -> Option<&AttributeValue> {
        let carried = || self.values.iter().find(|(other, _)| *other == kind).map(|(_, value)| value);
        self.has(kind).then(|| carried().unwrap_or(&AttributeValue::None))
    }

    #[inline]
    pub fn number(&self, kind: AttributeKind) -> Option<u64> {
        if let &AttributeValue::Number(number) = self.value(kind)? { Some(number) } else { None }
    }

    #[inline]
    pub fn ty(&self, kind: AttributeKind) -> Option<Type> {
        if let &AttributeValue::Type(ty) = self.value(kind)? { Some(ty) } else { None }
    }

    pub fn align(&self) -> Option<Align> {
        Align::new(self.number(AttributeKind::Align)?)
    }

    pub fn memory(&self) -> MemoryEffects {
        self.number(AttributeKind::Memory).map_or(MemoryEffects::ANY, MemoryEffects)
    }

    /// The value of a `"key"="value"` attribute; empty for a bare `"key"`.
    pub fn string(&self, key: &str) -> Option<&[u8]> {
        self.strings.get(key.as_bytes()).map(|value| &**value)
    }

    /// The attributes that the language defines, in order of kind.
    pub fn iter(&self) -> impl Iterator<Item = (AttributeKind, &AttributeValue)> {
        let mut left = self.present;
        std::iter::from_fn(move || {
            let kind = *AttributeKind::ALL.get(left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some((kind, self.value(kind)?))
        })
    }

    /// The string attributes, in order of key.
    pub fn strings(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.strings.iter().map(|(key, value)| (&**key, &**value))
    }

    pub fn add(&mut self, kind: AttributeKind) {
        self.set(kind, AttributeValue::None);
    }

    pub fn set(&mut self, kind: AttributeKind, value: AttributeValue) {
        self.remove(kind);
        self.present |= 1 << kind as u32;
        if value != AttributeValue::None {
            self.values.insert(self.values.partition_point(|(other, _)| *other < kind), (kind, value));
        }
    }

    pub fn remove(&mut self, kind: AttributeKind) {
        self.present &= !(1 << kind as u32);
        self.values.retain(|(other, _)| *other != kind);
    }

    pub fn set_string(&mut self, key: &[u8], value: &[u8]) {
        self.strings.insert(key.into(), value.into());
    }

    pub fn remove_string(&mut self, key: &str) -> Option<Box<[u8]>> {
        self.strings.remove(key.as_bytes())
    }

    /// Adds all of `other`, whose values win.
    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(kind, value)| self.set(kind, value.clone()));
        other.strings().for_each(|(key, value)| self.set_string(key, value));
    }
}

/// Interned [`Attributes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttributeSet(u32);

impl AttributeSet {
    pub const EMPTY: Self = Self(0);
}

/// An interned [`AttributeListData`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttributeList(u32);

impl AttributeList {
    pub const EMPTY: Self = Self(0);
}

/// All the attributes of a function or a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttributeListData {
    pub function: AttributeSet,
    pub result: AttributeSet,
    /// Ends at the last parameter that has attributes.
    pub parameters: Vec<AttributeSet>,
}

static NO_ATTRIBUTE_LIST: AttributeListData =
    AttributeListData { function: AttributeSet::EMPTY, result: AttributeSet::EMPTY, parameters: Vec::new() };

impl AttributeListData {
    #[inline]
    pub fn parameter(&self, index: usize) -> AttributeSet {
        self.parameters.get(index).copied().unwrap_or_default()
    }
}

/// What [`Context::lists_with`] found.
#[derive(Default)]
pub struct ListsWith(Vec<bool>);

impl ListsWith {
    /// True also for a list that was made since.
    #[inline]
    pub fn may_contain(&self, list: AttributeList) -> bool {
        self.0.get(list.0 as usize).is_none_or(|&is_member| is_member)
    }
}

impl Context {
    /// The lists that have a set for which `test` holds. Each distinct set is tested once, and the empty one never.
    pub fn lists_with(&self, test: impl Fn(&Attributes) -> bool) -> ListsWith {
        let sets: Vec<bool> = [false].into_iter().chain(self.attribute_sets.iter().map(test)).collect();
        let has_one = |list: &AttributeListData| {
            [&list.function, &list.result].into_iter().chain(&list.parameters).any(|set| sets[set.0 as usize])
        };
        ListsWith([false].into_iter().chain(self.attribute_lists.iter().map(has_one)).collect())
    }

    pub fn attribute_set(&self, attributes: &Attributes) -> AttributeSet {
        if attributes.is_empty() {
            return AttributeSet::EMPTY;
        }
        AttributeSet(1 + self.attribute_sets.intern_with(attributes, |other, &key| other == key, Clone::clone) as u32)
    }

    pub fn attribute_list(&self, function: AttributeSet, result: AttributeSet, sets: &[AttributeSet]) -> AttributeList {
        let parameters = &sets[..sets.iter().rposition(|&set| set != AttributeSet::EMPTY).map_or(0, |last| last + 1)];
        if (function, result) == Default::default() && parameters.is_empty() {
            return AttributeList::EMPTY;
        }
        let index = self.attribute_lists.intern_with(
            (function, result, parameters),
            |other, key| (other.function, other.result, &*other.parameters) == *key,
            |_| AttributeListData { function, result, parameters: parameters.into() },
        );
        AttributeList(1 + index as u32)
    }

    #[inline]
    pub fn attributes(&self, set: AttributeSet) -> &Attributes {
        set.0.checked_sub(1).map_or(&NO_ATTRIBUTES, |index| self.attribute_sets.get(index as usize))
    }

    #[inline]
    pub fn attribute_list_data(&self, list: AttributeList) -> &AttributeListData {
        list.0.checked_sub(1).map_or(&NO_ATTRIBUTE_LIST, |index| self.attribute_lists.get(index as usize))
    }

    #[inline]
    pub fn function_attributes(&self, list: AttributeList) -> &Attributes {
        self.attributes(self.attribute_list_data(list).function)
    }

    #[inline]
    pub fn result_attributes(&self, list: AttributeList) -> &Attributes {
        self.attributes(self.attribute_list_data(list).result)
    }

    #[inline]
    pub fn parameter_attributes(&self, list: AttributeList, index: usize) -> &Attributes {
        self.attributes(self.attribute_list_data(list).parameter(index))
    }
}
