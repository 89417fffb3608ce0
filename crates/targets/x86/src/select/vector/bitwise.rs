//! `and`, `or` and `xor` of vectors. With AVX-512, a tree of them over three values is one `vpternlog`.

use bezoar_legalise::uniform_int;
use smallvec::SmallVec;

use crate::select::prelude::*;

/// The truth tables of the three sources themselves.
const SOURCES: [u8; 3] = [0xf0, 0xcc, 0xaa];
const MAX_DEPTH: u32 = 3;

/// The leaves of a tree, and how many operations it has.
#[derive(Default)]
struct Tree {
    leaves: SmallVec<[Value; 3]>,
    operations: u32,
}

impl Selector<'_> {
    pub(super) fn bitwise(&mut self, inst: Inst) -> Virtual {
        let [left, right] = self.body.first_operands(inst);
        if let Some(fused) = self.ternary_logic(inst) {
            return fused;
        }
        match (self.body.op(inst), self.complemented(left), self.complemented(right)) {
            (Op::Binary(BinaryOp::And), Some(inner), _) => self.packed(Mnemonic::Pandn, inner, right),
            (Op::Binary(BinaryOp::And), _, Some(inner)) => self.packed(Mnemonic::Pandn, inner, left),
            _ => self.lanewise(inst),
        }
    }

    pub(super) fn complemented(&self, value: Value) -> Option<Value> {
        let (inst, Op::Binary(BinaryOp::Xor)) = self.exclusive(self.unwrapped(value))? else { return None };
        let [inner, mask] = self.body.first_operands(inst);
        uniform_int(self.context, mask)?.is_all_ones().then_some(inner)
    }

    /// Takes the deepest tree that has few enough leaves.
    fn ternary_logic(&mut self, root: Inst) -> Option<Virtual> {
        let size = self.size_of(self.body[root].ty);
        if !self.features.has_evex(size, 64) {
            return None;
        }
        let (table, Tree { leaves, operations }) = (1..=MAX_DEPTH).rev().find_map(|depth| {
            let mut tree = Tree::default();
            Some((self.truth_table(root, depth, &mut tree)?, tree))
        })?;
        // An `and` with a complement is one instruction already.
        let is_and_not = [SOURCES[0] & !SOURCES[1], !SOURCES[0] & SOURCES[1]].contains(&table);
        if operations < 2 || is_and_not || leaves.is_empty() {
            return None;
        }
        let first = self.register(leaves[0]);
        let second = leaves.get(1).map_or(first, |&leaf| self.register(leaf));
        let third = leaves.get(2).map_or(first, |&leaf| self.register(leaf));
        Some(self.ternary(table, size, [first, second], Anywhere(third, size)))
    }

    pub(super) fn ternary(&mut self, table: u8, size: Size, [first, second]: [Virtual; 2], third: Argument) -> Virtual {
        let result = self.temporary(Class::Float);
        self.emit(
            Mnemonic::Vpternlogq,
            [Modify(result, first, size), Read(second, size), third, Immediate(table.into())],
        );
        result
    }

    fn truth_table(&self, inst: Inst, depth: u32, tree: &mut Tree) -> Option<u8> {
        let [left, right] = self.body.first_operands(inst);
        let (left, right) = (self.operand_table(left, depth, tree)?, self.operand_table(right, depth, tree)?);
        tree.operations += 1;
        Some(match self.body.op(inst) {
            Op::Binary(BinaryOp::And) => left & right,
            Op::Binary(BinaryOp::Or) => left | right,
            _ => left ^ right,
        })
    }

    fn operand_table(&self, value: Value, depth: u32, tree: &mut Tree) -> Option<u8> {
        let value = self.unwrapped(value);
        if let Some((inst, Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor))) = self.exclusive(value)
            && depth > 0
        {
            return self.truth_table(inst, depth - 1, tree);
        } else if uniform_int(self.context, value).is_some_and(|bits| bits.is_all_ones()) {
            return Some(0xff);
        } else if !tree.leaves.contains(&value) {
            tree.leaves.push(value);
        }
        SOURCES.get(tree.leaves.iter().position(|&leaf| leaf == value)?).copied()
    }
}
