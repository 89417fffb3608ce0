//! Attributes of functions, parameters and results, interned as sets and as lists of sets.

mod kind;
mod memory;

use std::collections::BTreeMap;

pub use kind::*;
pub use memory::*;

use crate::{Align, Constant, Type};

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

pub(crate) static NO_ATTRIBUTES: Attributes = Attributes { present: 0, values: Vec::new(), strings: BTreeMap::new() };

impl Attributes {
    /// A set of attributes that carry no value.
    pub fn of(kinds: &[AttributeKind]) -> Self {
        Self { present: Self::mask(kinds), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.present == 0 && self.strings.is_empty()
    }

    #[inline]
    pub fn has(&self, kind: AttributeKind) -> bool {
        self.present >> kind as u32 & 1 != 0
    }

    /// A bit for each of the `kinds`, for [`Self::count_among`].
    pub(crate) const fn mask(kinds: &[AttributeKind]) -> u128 {
        match kinds {
            [] => 0,
            [first, rest @ ..] => 1 << *first as u32 | Self::mask(rest),
        }
    }

    #[inline]
    pub(crate) fn count_among(&self, mask: u128) -> u32 {
        (self.present & mask).count_ones()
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
pub struct AttributeSet(pub(crate) u32);

impl AttributeSet {
    pub const EMPTY: Self = Self(0);
}

/// An interned [`AttributeListData`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttributeList(pub(crate) u32);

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

impl AttributeListData {
    #[inline]
    pub fn parameter(&self, index: usize) -> AttributeSet {
        self.parameters.get(index).copied().unwrap_or_default()
    }
}
