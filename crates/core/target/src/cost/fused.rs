//! The cost of idioms, which the back end does in fewer instructions than they are written with.
//!
//! A vectoriser emits an idiom as plain wide IR, just as it would any other code.

use bezoar_ir::{Body, Inst, Type, Value};

use super::CostModel;
use crate::{Cost, Match, Matcher};

/// Instructions that are done as one.
pub struct Fused {
    pub cost: Cost,
    /// The instructions that the cost stands for. One that has uses outside the idiom has to be paid for besides.
    pub covered: Vec<Inst>,
}

impl CostModel<'_> {
    /// Adding the scalar `addend` to a sum, in each of `lanes` lanes, if it is a product of narrow integers, a distance
    /// between them, one of them extended, or an extended comparison. The cost includes the `add`, which is not listed.
    ///
    /// The vector sum must only be added to, pass through phis, and end in `llvm.vector.reduce.add`. The back end then
    /// keeps it in a single register, however wide its type is. So it pays to take as many lanes as fill a register
    /// with the *narrow* integers.
    pub fn accumulation(&self, body: &Body, addend: Value, lanes: u32) -> Option<Fused> {
        let found = Matcher::new(self.context, body).addend(addend)?;
        self.fused(body, found, body.type_of(self.context, addend), lanes)
    }

    /// The scalar `trunc` instruction `inst` in `lanes` lanes, if it ends an average, an absolute difference, the high
    /// half of a product, or a clamp to the narrow range. `inst` is listed too.
    pub fn narrowing(&self, body: &Body, inst: Inst, lanes: u32) -> Option<Fused> {
        let wide = *body.operands(inst).first()?;
        let mut found = Matcher::new(self.context, body).truncated(wide, body[inst].ty.int_width()?)?;
        found.covered.push(inst);
        self.fused(body, found, body.type_of(self.context, wide), lanes)
    }

    fn fused(&self, body: &Body, found: Match, wide: Type, lanes: u32) -> Option<Fused> {
        let wide = self.lanes(wide).with_count(lanes);
        let width = if found.width == 1 { self.mask_width(body, found.operands[0]) } else { found.width };
        let narrow = wide.of_integers(width);
        self.split(wide).and(self.split(narrow))?;
        Some(Fused { cost: self.table().idiom(found.idiom, narrow, wide)?, covered: found.covered })
    }
}
