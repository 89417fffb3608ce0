//! The layout of a body: the order of its blocks, and of the instructions in each, as doubly linked lists.

use std::iter::successors;

use super::Body;
use crate::{Block, Inst, Op, Position};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct InstNode {
    block: Option<Block>,
    previous: Option<Inst>,
    next: Option<Inst>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockNode {
    first: Option<Inst>,
    last: Option<Inst>,
    previous: Option<Block>,
    next: Option<Block>,
    position: Position,
}

/// Blocks.
impl Body {
    /// # Panics
    /// If the body has no block yet.
    #[inline]
    pub fn entry(&self) -> Block {
        self.first_block.expect("a body has an entry block")
    }

    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Block> + '_ {
        successors(self.first_block, |&block| self.next_block(block))
    }

    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next
    }

    pub fn contains_block(&self, block: Block) -> bool {
        self.blocks[block].previous.is_some() || self.first_block == Some(block)
    }

    pub fn block_position(&self, block: Block) -> Position {
        self.blocks[block].position
    }

    pub fn set_block_position(&mut self, block: Block, position: Position) {
        self.blocks[block].position = position;
    }

    /// Makes an empty block that is not in the order yet.
    #[inline]
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockNode::default())
    }

    /// Makes an empty block and puts it after `previous`.
    pub fn new_block_after(&mut self, previous: Block) -> Block {
        let block = self.new_block();
        self.insert_block(block, Some(previous));
        block
    }

    #[inline]
    pub fn append_block(&mut self, block: Block) {
        self.insert_block(block, self.last_block);
    }

    /// Puts a block that is not in the order after `previous`, or first.
    pub fn insert_block(&mut self, block: Block, previous: Option<Block>) {
        let next = self.link_after(previous).replace(block);
        *self.link_before(next) = Some(block);
        (self.blocks[block].previous, self.blocks[block].next) = (previous, next);
    }

    /// Takes a block out of the order. It keeps its instructions.
    pub fn remove_block(&mut self, block: Block) {
        let (previous, next) = (self.blocks[block].previous.take(), self.blocks[block].next.take());
        *self.link_after(previous) = next;
        *self.link_before(next) = previous;
    }

    fn link_after(&mut self, block: Option<Block>) -> &mut Option<Block> {
        block.map_or(&mut self.first_block, |block| &mut self.blocks[block].next)
    }

    fn link_before(&mut self, block: Option<Block>) -> &mut Option<Block> {
        block.map_or(&mut self.last_block, |block| &mut self.blocks[block].previous)
    }

    /// Moves `first` and all that follows it into a new block after its own, which is left without a
    /// terminator. Phis in the successors follow. Costs as much as it moves.
    pub fn split_block(&mut self, first: Inst) -> Block {
        let head = self.block_of(first);
        let tail = self.new_block_after(head);
        let mut next = Some(first);
        while let Some(inst) = next {
            next = self.next_inst(inst);
            self.unlink(inst);
            self.append_inst(tail, inst);
        }
        let mut successors: Vec<Block> = self.successors(tail).collect();
        successors.sort_unstable();
        successors.dedup();
        successors.into_iter().for_each(|successor| self.rename_predecessor(successor, head, tail));
        tail
    }
}

/// Instructions.
impl Body {
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    #[inline]
    pub fn insts_backwards(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        successors(self.last_inst(block), |&inst| self.previous_inst(inst))
    }

    /// Every instruction, block by block.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        self.blocks().flat_map(|block| self.insts(block))
    }

    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.insts(block).take_while(|&inst| matches!(self.op(inst), Op::Phi))
    }

    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first
    }

    #[inline]
    pub fn first_non_phi(&self, block: Block) -> Option<Inst> {
        self.insts(block).find(|&inst| !matches!(self.op(inst), Op::Phi))
    }

    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Option<Inst> {
        self.last_inst(block).filter(|&inst| self.op(inst).is_terminator())
    }

    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.nodes[inst].next
    }

    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.nodes[inst].previous
    }

    /// The block that holds an instruction, unless it was removed or never placed.
    #[inline]
    pub fn parent(&self, inst: Inst) -> Option<Block> {
        self.nodes[inst].block
    }

    /// The block of an instruction that must be in one.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.parent(inst).expect("the instruction is in a block")
    }

    #[inline]
    pub fn append_inst(&mut self, block: Block, inst: Inst) {
        self.link(inst, block, self.last_inst(block), None);
    }

    /// Debug records that precede `next` stay with it, and so come after `inst`.
    pub fn insert_before(&mut self, next: Inst, inst: Inst) {
        self.link(inst, self.block_of(next), self.previous_inst(next), Some(next));
    }

    pub fn insert_after(&mut self, previous: Inst, inst: Inst) {
        self.link(inst, self.block_of(previous), Some(previous), self.next_inst(previous));
    }

    /// Takes an instruction out of its block; it can be placed again. Its debug records pass to the next one.
    #[inline]
    pub fn remove_inst(&mut self, inst: Inst) {
        if let Some(next) = self.next_inst(inst) {
            self.move_records(inst, next);
        }
        self.unlink(inst);
    }

    #[inline]
    fn link(&mut self, inst: Inst, block: Block, previous: Option<Inst>, next: Option<Inst>) {
        debug_assert!(self.parent(inst).is_none(), "{inst:?} is placed twice");
        self.nodes[inst] = InstNode { block: Some(block), previous, next };
        *previous.map_or(&mut self.blocks[block].first, |previous| &mut self.nodes[previous].next) = Some(inst);
        *next.map_or(&mut self.blocks[block].last, |next| &mut self.nodes[next].previous) = Some(inst);
    }

    /// Takes an instruction out of its block, together with its debug records.
    #[inline]
    pub fn unlink(&mut self, inst: Inst) {
        let InstNode { block: Some(block), previous, next } = std::mem::take(&mut self.nodes[inst]) else { return };
        *previous.map_or(&mut self.blocks[block].first, |previous| &mut self.nodes[previous].next) = next;
        *next.map_or(&mut self.blocks[block].last, |next| &mut self.nodes[next].previous) = previous;
    }
}
