//! A function's body: flat tables of instructions and blocks, and their order.
//!
//! Ids are never reused. An instruction or block that is not in the order is dead, and keeps its entry.
//! There are no use lists: replace values in a batch with [`Replacements`].

mod annotations;
mod calls;
mod numbers;
mod order;
mod records;
mod replace;
mod statepoints;

pub use calls::Call;
pub use numbers::*;
pub use records::*;
pub use replace::*;
pub use statepoints::*;

use self::annotations::Annotations;
use self::order::{BlockNode, InstNode};
use crate::{Block, Context, Flags, Inst, Op, Position, Table, Text, Type, Value, ValueKind};

/// An instruction without its operands.
#[derive(Clone, Copy, Debug)]
pub struct InstData {
    pub op: Op,
    /// The type of the result; `void` if there is none.
    pub ty: Type,
    pub flags: Flags,
    pub position: Position,
    operands: Span,
    /// Whether the pool has room for the operands to grow to the next power of two.
    roomy: bool,
}

/// A range of one of the body's pools.
#[derive(Clone, Copy, Debug, Default)]
struct Span {
    start: u32,
    length: u32,
}

impl Span {
    #[inline]
    fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Self {
        let start = pool.len() as u32;
        pool.extend_from_slice(items);
        Self { start, length: items.len() as u32 }
    }

    #[inline]
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The types of the parameters.
    pub parameters: Vec<Type>,
    /// The blocks that `blockaddress` constants name, by their labels.
    pub addressed_blocks: Vec<(Text, Block)>,
    insts: Table<Inst, InstData>,
    operands: Vec<Value>,
    nodes: Table<Inst, InstNode>,
    blocks: Table<Block, BlockNode>,
    first_block: Option<Block>,
    last_block: Option<Block>,
    annotations: Annotations,
    records: Records,
}

impl Body {
    pub fn new(parameters: &[Type]) -> Self {
        Self { parameters: parameters.to_vec(), ..Self::default() }
    }

    /// Makes this what [`Body::new`] would return, keeping its memory.
    pub fn reset(&mut self, parameters: &[Type]) {
        parameters.clone_into(&mut self.parameters);
        self.addressed_blocks.clear();
        self.insts.clear();
        self.operands.clear();
        self.nodes.clear();
        self.blocks.clear();
        (self.first_block, self.last_block) = (None, None);
        self.annotations.clear();
        self.clear_records();
    }

    /// Makes room for about this many more instructions.
    pub fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
        self.nodes.reserve(insts);
        self.operands.reserve(2 * insts);
    }

    /// One more than the highest instruction id, for side tables.
    #[inline]
    pub fn inst_id_count(&self) -> usize {
        self.insts.len()
    }

    /// One more than the highest block id, for side tables.
    #[inline]
    pub fn block_id_count(&self) -> usize {
        self.blocks.len()
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub fn new_inst(&mut self, op: Op, ty: Type, operands: &[Value]) -> Inst {
        let operands = Span::append(&mut self.operands, operands);
        self.nodes.push(InstNode::default());
        self.insts.push(InstData { op, ty, flags: Flags::empty(), position: Position::UNKNOWN, operands, roomy: false })
    }

    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.insts[inst].op
    }

    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        &self.operands[self.insts[inst].operands.range()]
    }

    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Value] {
        &mut self.operands[self.insts[inst].operands.range()]
    }

    /// The first `N` operands, for taking apart an instruction that has that many.
    #[inline]
    pub fn first_operands<const N: usize>(&self, inst: Inst) -> [Value; N] {
        *self.operands(inst).first_chunk().expect("the operation has that many operands")
    }

    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.truncate_operands(inst, operands.len());
        if self.operands(inst).len() == operands.len() {
            self.operands_mut(inst).copy_from_slice(operands);
        } else {
            self.insts[inst].operands = Span::append(&mut self.operands, operands);
            self.insts[inst].roomy = false;
        }
    }

    pub fn truncate_operands(&mut self, inst: Inst, length: usize) {
        let span = &mut self.insts[inst].operands;
        span.length = span.length.min(length as u32);
    }

    /// Adds operands at the end, in amortised constant time for each.
    pub fn push_operands(&mut self, inst: Inst, more: &[Value]) {
        let data = &mut self.insts[inst];
        let old = data.operands;
        data.operands.length += more.len() as u32;
        if !data.roomy || data.operands.length > old.length.next_power_of_two() {
            data.roomy = true;
            data.operands.start = self.operands.len() as u32;
            self.operands.extend_from_within(old.range());
            let end = data.operands.start + data.operands.length.next_power_of_two();
            self.operands.resize(end as usize, crate::Constant::NULL.into());
        }
        self.operands_mut(inst)[old.length as usize..].copy_from_slice(more);
    }

    /// Rewrites every operand of every instruction and debug record, dead ones included.
    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        self.operands.iter_mut().for_each(|operand| *operand = map(*operand));
    }

    #[inline]
    pub fn type_of(&self, context: &Context, value: Value) -> Type {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst].ty,
            ValueKind::Parameter(index) => self.parameters[index as usize],
            ValueKind::Constant(constant) => context.constant_type(constant),
            ValueKind::Block(_) => Type::LABEL,
            ValueKind::Metadata(_) => Type::METADATA,
        }
    }

    /// A phi's values, each with the block that it comes from.
    #[inline]
    pub fn incoming(&self, phi: Inst) -> impl Iterator<Item = (Value, Block)> + '_ {
        with_blocks(self.operands(phi))
    }

    /// A switch's cases, each with its target. The default is not among them.
    pub fn cases(&self, switch: Inst) -> impl Iterator<Item = (Value, Block)> + '_ {
        with_blocks(&self.operands(switch)[2..])
    }

    /// The targets of a block's terminator, once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + '_ {
        let operands = self.terminator(block).map_or(&[][..], |terminator| self.operands(terminator));
        operands.iter().filter_map(|operand| operand.as_block())
    }

    /// Makes the phis of `block` take from `new` what they took from `old`.
    pub fn rename_predecessor(&mut self, block: Block, old: Block, new: Block) {
        let mut next = self.first_inst(block);
        while let Some(phi) = next.filter(|&inst| matches!(self.op(inst), Op::Phi)) {
            self.operands_mut(phi)
                .iter_mut()
                .filter(|operand| **operand == old.into())
                .for_each(|from| *from = new.into());
            next = self.next_inst(phi);
        }
    }
}

#[inline]
fn with_blocks(operands: &[Value]) -> impl Iterator<Item = (Value, Block)> + '_ {
    operands.as_chunks().0.iter().filter_map(|&[value, block]| Some((value, block.as_block()?)))
}

impl std::ops::Index<Inst> for Body {
    type Output = InstData;

    #[inline]
    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl std::ops::IndexMut<Inst> for Body {
    #[inline]
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst]
    }
}
