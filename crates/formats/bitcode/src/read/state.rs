//! What a reader keeps from one record to the next: the values and metadata so far, and the function that it is in.

use std::ops::Range;

use bezoar_ir::{
    Attachment, Body, Bundle, CallSite, Context, DebugNode, Field, Global, Inst, Metadata, MetadataWriter,
    NamedMetadata, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The module's values and metadata. Each function numbers its own after them.
#[derive(Default)]
pub(super) struct Shared {
    pub values: Vec<(Value, Type)>,
    pub metadata: Vec<MetadataEntry>,
    pub locations: Locations,
}

/// Things that are numbered through the module and on into one function.
pub(super) struct Numbered<'a, T> {
    shared: &'a [T],
    pub own: Vec<T>,
}

impl<'a, T: Copy> Numbered<'a, T> {
    pub fn new(shared: &'a [T]) -> Self {
        Self { shared, own: Vec::new() }
    }

    #[inline(always)]
    pub fn count(&self) -> u32 {
        (self.shared.len() + self.own.len()) as u32
    }

    #[inline(always)]
    pub fn get(&self, number: u64) -> Option<T> {
        match (number as usize).checked_sub(self.shared.len()) {
            Some(index) => self.own.get(index).copied(),
            None => Some(self.shared[number as usize]),
        }
    }
}

/// The function being read. One body after another reuses its memory.
#[derive(Default)]
pub(super) struct BodyState {
    pub body: Body,
    /// Of the instruction being read.
    pub operands: Vec<Value>,
    /// The instructions that stand ready for values that are used before their records, by the values' numbers.
    pub forward_references: FxHashMap<u32, Inst>,
    /// The bundles that wait for the next call, and their operands.
    pub bundles: (Vec<Bundle>, Vec<Value>),
    /// The sites of calls without bundles, by their types, attributes and conventions.
    pub call_sites: FxHashMap<(Type, u64, u16), CallSite>,
    /// The calls of `llvm.dbg.*`, by their index in `insts`, each with the values of its `!DIArgList`.
    pub debug_calls: Vec<(usize, Option<Vec<Value>>)>,
    /// In the order of their records.
    pub insts: Vec<Inst>,
    /// The index of the block being filled.
    pub block: usize,
    pub location: Option<Metadata>,
    pub attachments: Vec<Attachment>,
}

/// What the users of metadata ask about it, kept where they find its id.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sort {
    Node,
    String,
    /// An integer constant that is the same whether it is read as signed or not.
    Number(u32),
    OtherConstant,
}

#[derive(Clone, Copy)]
pub(super) enum MetadataEntry {
    Metadata(Metadata, Sort),
    /// A value of the function, by its number. It may not be defined yet.
    Local(u32, Type),
    /// A `!DIArgList`, by its index among the function's.
    List(u32),
}

/// The named metadata of a module, and what is attached to its globals.
#[derive(Default)]
pub(super) struct MetadataRoots {
    pub named: Vec<NamedMetadata>,
    pub attachments: Vec<(Global, Attachment)>,
}

pub(super) struct MetadataState<'a> {
    pub entries: Numbered<'a, MetadataEntry>,
    /// The numbers of the entries in each `!DIArgList`.
    pub lists: Vec<SmallVec<[u64; 2]>>,
    pub shared_locations: &'a Locations,
    pub locations: Locations,
    pub writer: MetadataWriter<'a>,
    /// The ids of the entries that are named and not yet read.
    pub forward_references: FxHashMap<u64, Metadata>,
    pub spare_ids: Range<usize>,
    pub roots: MetadataRoots,
}

impl<'a> MetadataState<'a> {
    pub fn new(context: &'a Context, shared: &'a Shared) -> Self {
        Self {
            entries: Numbered::new(&shared.metadata),
            lists: Vec::new(),
            shared_locations: &shared.locations,
            locations: Locations::default(),
            writer: context.metadata.writer(),
            forward_references: FxHashMap::default(),
            spare_ids: 0..0,
            roots: MetadataRoots::default(),
        }
    }

    /// Makes ready for a function of this many bits.
    pub fn reset(&mut self, bits: usize) {
        self.entries.own.clear();
        self.lists.clear();
        self.forward_references.clear();
        self.locations.clear();
        self.locations.shrink_to(bits / 8);
    }

    pub fn into_shared(self, values: Vec<(Value, Type)>) -> (Shared, MetadataRoots) {
        (Shared { values, metadata: self.entries.own, locations: self.locations }, self.roots)
    }
}

/// A `!DILocation` that is not distinct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub line: u32,
    pub column: u16,
    pub is_implicit: bool,
    pub atom_rank: u8,
    pub scope: Option<Metadata>,
    pub inlined_at: Option<Metadata>,
    pub atom_group: u64,
}

/// Instructions spell their locations out, while other users name nodes. Both must come to one id.
pub(super) type Locations = FxHashMap<Location, Metadata>;

impl Location {
    pub fn of(node: DebugNode<'_>) -> Self {
        Self {
            line: node.number(Field::Line) as u32,
            column: node.number(Field::Column) as u16,
            is_implicit: node.number(Field::IsImplicitCode) != 0,
            atom_rank: node.number(Field::AtomRank) as u8,
            scope: node.reference(Field::Scope),
            inlined_at: node.reference(Field::InlinedAt),
            atom_group: node.number(Field::AtomGroup),
        }
    }
}
