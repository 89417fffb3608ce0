//! Typed 32-bit ids, and the vectors that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A dense index into a [`Table`].
pub trait Id: Copy + Eq {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares an [`Id`] whose `Option` takes no extra room.
#[macro_export]
macro_rules! id {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident;) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(transparent)]
        $visibility struct $name(::std::num::NonZeroU32);

        impl $crate::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(::std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl ::std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                write!(formatter, "{}{}", stringify!($name), $crate::Id::index(*self))
            }
        }
    };
}

/// A vector that hands out an id for each item.
#[derive(Clone, Debug)]
pub struct Table<K, V> {
    items: Vec<V>,
    key: PhantomData<K>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<K, V> From<Vec<V>> for Table<K, V> {
    fn from(items: Vec<V>) -> Self {
        Self { items, key: PhantomData }
    }
}

impl<K: Id, V> Table<K, V> {
    /// A table with `value` for each of the first `length` ids.
    pub fn filled(value: V, length: usize) -> Self
    where
        V: Clone,
    {
        vec![value; length].into()
    }

    /// Makes this what [`Table::filled`] would return, keeping its memory.
    pub fn refill(&mut self, value: V, length: usize)
    where
        V: Clone,
    {
        self.items.clear();
        self.items.resize(length, value);
    }

    #[inline]
    pub fn push(&mut self, value: V) -> K {
        self.items.push(value);
        K::new(self.items.len() - 1)
    }

    pub fn reserve(&mut self, additional: usize) {
        self.items.reserve(additional);
    }

    pub fn clear(&mut self) {
        self.items.clear();
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + use<K, V> {
        (0..self.items.len()).map(K::new)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        self.items.iter().enumerate().map(|(index, value)| (K::new(index), value))
    }

    pub fn values(&self) -> &[V] {
        &self.items
    }

    pub fn values_mut(&mut self) -> &mut [V] {
        &mut self.items
    }
}

impl<K: Id, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        &self.items[key.index()]
    }
}

impl<K: Id, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.items[key.index()]
    }
}

/// Extra data for another table's ids. Every id starts at the default, and only writing takes memory.
#[derive(Clone, Debug)]
pub struct SideTable<K, V> {
    items: Vec<V>,
    default: V,
    key: PhantomData<K>,
}

impl<K, V: Default> Default for SideTable<K, V> {
    fn default() -> Self {
        Self { items: Vec::new(), default: V::default(), key: PhantomData }
    }
}

impl<K: Id, V> SideTable<K, V> {
    /// Whether nothing was ever written.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn clear(&mut self) {
        self.items.clear();
    }

    /// The values of all ids up to the highest one written.
    pub fn values_mut(&mut self) -> &mut [V] {
        &mut self.items
    }
}

impl<K: Id, V> Index<K> for SideTable<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.items.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: Id, V: Default> IndexMut<K> for SideTable<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() >= self.items.len() {
            if key.index() >= self.items.capacity() {
                self.reserve_for(key.index() + 1);
            }
            self.items.resize_with(key.index() + 1, V::default);
        }
        &mut self.items[key.index()]
    }
}

impl<K, V> SideTable<K, V> {
    /// Most tables are short-lived, and would otherwise spend their time in moving to ever larger allocations.
    #[cold]
    fn reserve_for(&mut self, length: usize) {
        const FIRST_BYTES: usize = 256;
        self.items.reserve(length.max(FIRST_BYTES / size_of::<V>().max(1)) - self.items.len());
    }
}

/// A list for each id, all in one allocation. Built once and then only read.
#[derive(Clone, Debug)]
pub struct Lists<K, V> {
    starts: Vec<u32>,
    items: Vec<V>,
    key: PhantomData<K>,
}

impl<K, V> Default for Lists<K, V> {
    fn default() -> Self {
        Self { starts: Vec::new(), items: Vec::new(), key: PhantomData }
    }
}

impl<K: Id, V: Copy> Lists<K, V> {
    /// Groups `pairs` by their ids, all below `keys`. Each list keeps the order of `pairs`.
    pub fn group(keys: usize, pairs: &[(K, V)]) -> Self {
        let mut starts = vec![0u32; keys + 2];
        for (key, _) in pairs {
            starts[key.index() + 2] += 1;
        }
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items: Vec<V> = pairs.iter().map(|&(_, value)| value).collect();
        for &(key, value) in pairs {
            let next = &mut starts[key.index() + 1];
            items[*next as usize] = value;
            *next += 1;
        }
        Self { starts, items, key: PhantomData }
    }
}

impl<K: Id, V> Index<K> for Lists<K, V> {
    type Output = [V];

    #[inline]
    fn index(&self, key: K) -> &[V] {
        &self.items[self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize]
    }
}
