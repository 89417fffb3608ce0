//! What the parser knows of the function that it is reading: the body so far, and its local names.

use std::borrow::Cow;

use bezoar_ir::{Attachment, Block, Body, Constant, Position, Record, Type, Value};
use rustc_hash::FxHashMap;

use super::symbols::Name;

/// The function being read. One body after another reuses its memory.
#[derive(Default)]
pub(super) struct BodyState<'a> {
    pub body: Body,
    pub position: Position,
    pub locals: Locals<'a>,
    pub block_numbers: Vec<(u32, Block)>,
    /// What a `landingpad` named before LLVM 3.7.
    pub personality: Option<Constant>,
    /// Whether a `load` or `getelementptr` has shown the text to be from before LLVM 3.7.
    pub leaves_types_implicit: bool,
    /// Of the instruction being read.
    pub operands: Vec<Value>,
    /// The values of a `!DIArgList` among them, and where that is.
    pub argument_list: Option<(Vec<Value>, usize)>,
    pub attachments: Vec<Attachment>,
    /// The debug records that wait for the next instruction.
    pub records: Vec<Record>,
}

pub(super) type Slot = Option<(Value, Type)>;

#[derive(Default)]
pub(super) struct Locals<'a> {
    numbered: Vec<Slot>,
    /// Numbers from here on are too sparse for `numbered`.
    dense_limit: usize,
    sparse: FxHashMap<u32, Slot>,
    named: FxHashMap<Cow<'a, [u8]>, Slot>,
    /// The least number that a definition may still have.
    pub next_number: u32,
    /// How many names are used and not yet defined.
    pub pending: usize,
}

impl<'a> Locals<'a> {
    /// Makes ready for a body of this many bytes.
    pub fn reset(&mut self, bytes: usize) {
        self.numbered.clear();
        self.sparse = FxHashMap::default();
        self.named.clear();
        self.named.shrink_to(bytes);
        (self.dense_limit, self.next_number, self.pending) = (bytes, 0, 0);
    }

    #[inline(always)]
    pub fn slot(&mut self, name: &Name<'a>) -> &mut Slot {
        match *name {
            Name::Number(number) if (number as usize) < self.numbered.len() => &mut self.numbered[number as usize],
            _ => self.rarer_slot(name),
        }
    }

    /// All that the names so far stand for.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.numbered.iter().chain(self.sparse.values()).chain(self.named.values()).flatten().map(|&(value, _)| value)
    }

    fn rarer_slot(&mut self, name: &Name<'a>) -> &mut Slot {
        match *name {
            Name::Text(ref text) => self.named.entry(text.clone()).or_default(),
            Name::Number(number) if number as usize >= self.dense_limit => self.sparse.entry(number).or_default(),
            Name::Number(number) => {
                self.numbered.resize(self.dense_limit.min(2 * number as usize + 32), None);
                &mut self.numbered[number as usize]
            }
        }
    }
}
