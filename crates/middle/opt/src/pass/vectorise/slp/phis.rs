//! Seeds of phis that carry like values around a loop or out of one, as the sums of x, y, z and w do.

use bezoar_ir::{BinaryOp, Block, Inst, Op, Type, Value};

use super::state::{Scalars, Vectoriser};

const MAX_PHIS: usize = 64;
/// A pair of integers is quicker in general registers.
const MIN_INTEGERS: usize = 4;

impl Vectoriser<'_, '_> {
    pub fn vectorise_phis(&mut self, block: Block) {
        let is_in_loop = |&from: &Block| {
            let is_back_edge = self.loops.is_header(block) && self.dominators.dominates(block, from);
            is_back_edge || self.loops.depth(from) > self.loops.depth(block)
        };
        let Some(from) = self.cfg.predecessors(block).iter().copied().find(is_in_loop) else { return };
        for ty in [Type::DOUBLE, Type::FLOAT, Type::I64, Type::I32, Type::I16, Type::I8] {
            let body = self.body();
            let own = body.phis(block).take(MAX_PHIS).filter(|&phi| body[phi].ty == ty);
            let phis: Vec<(Inst, Value)> = own.filter_map(|phi| Some((phi, self.carried(phi, from)?))).collect();
            let least = if ty.is_float() { 2 } else { MIN_INTEGERS };
            if phis.len() >= least {
                let sorted = self.classes(&phis, |(_, carried)| carried).concat();
                self.vectorise_windows(block, &sorted, least);
            }
        }
    }

    /// What a phi takes from a block, unless it merely counts.
    fn carried(&self, phi: Inst, from: Block) -> Option<Value> {
        let body = self.body();
        let (value, _) = body.incoming(phi).find(|&(_, own)| own == from)?;
        let inst = value.as_inst()?;
        let counts = body.op(inst) == Op::Binary(BinaryOp::Add) && body.operands(inst)[1].as_constant().is_some();
        (!counts).then_some(value)
    }

    fn vectorise_windows(&mut self, block: Block, phis: &[(Inst, Value)], least: usize) {
        let widest = u64::from(self.costs.vector_bits()) / self.context.bit_size(self.body()[phis[0].0].ty);
        for lanes in (least.ilog2()..=widest.ilog2()).rev().map(|power| 1 << power) {
            for window in phis.windows(lanes) {
                let is_live = |&(phi, value): &(Inst, Value)| {
                    self.is_live(phi) && value.as_inst().is_some_and(|it| self.is_live(it))
                };
                let (scalars, carried): (Scalars, Scalars) =
                    window.iter().map(|&(phi, it)| (Value::from(phi), it)).unzip();
                if window.iter().all(is_live)
                    && self.is_promising(&carried)
                    && let Some(end) = self.body().last_inst(block)
                {
                    self.vectorise_values(&scalars, end, "phis");
                }
            }
        }
    }
}
