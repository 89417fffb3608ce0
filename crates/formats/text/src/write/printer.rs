//! The state of one thread's printing.

use bezoar_ir::{Block, Body, Context, Global, LocalNumbers, SideTable, Text};
use rustc_hash::FxHashMap;

use super::numbering::Numbering;

pub(super) struct Printer<'a> {
    pub context: &'a Context,
    /// `None` in an excerpt, which also has no numbers for metadata and attribute groups.
    pub bodies: Option<&'a SideTable<Global, Option<Body>>>,
    pub numbering: &'a Numbering,
    /// The numbers in functions whose blocks' addresses are taken.
    pub addressed: FxHashMap<Global, (LocalNumbers, FxHashMap<Text, Block>)>,
    pub out: Vec<u8>,
}

/// The function that local values belong to.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub body: &'a Body,
    pub numbers: &'a LocalNumbers,
    pub variadic: bool,
}

impl<'a> Printer<'a> {
    pub fn new(
        context: &'a Context,
        bodies: Option<&'a SideTable<Global, Option<Body>>>,
        numbering: &'a Numbering,
    ) -> Self {
        Self { context, bodies, numbering, addressed: FxHashMap::default(), out: Vec::new() }
    }

    #[inline]
    pub fn is_excerpt(&self) -> bool {
        self.bodies.is_none()
    }

    /// Prints each item, with `separator` between them.
    #[inline]
    pub fn separated<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.put(separator);
            }
            print(self, item);
        }
    }

    #[inline]
    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, print: impl FnMut(&mut Self, T)) {
        self.separated(", ", items, print);
    }
}
