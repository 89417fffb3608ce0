//! The allocator for good code. It plans first, by how often blocks run, and then walks the code to carry the plan out.
//!
//! 1. [`liveness`] finds, for each value, a segment in each block where it is live.
//! 2. [`webs`] joins the values that copies connect and that never meet. A web shares one stack slot.
//! 3. [`homes`] gives webs a register, the most densely used first, in those blocks where that pays.
//! 4. [`walk`] places each operand. It treats homes as advice, except where paths join, so no plan can make it fail.
//! 5. [`stores`] decides whether a web is written to its slot where it is defined or where it loses its register.

mod homes;
mod liveness;
mod occupancy;
mod shuffle;
mod stores;
mod walk;
mod webs;

use bezoar_ir::Result;

use self::liveness::Liveness;
use self::webs::Webs;
use super::Allocation;
use crate::frame::Frame;
use crate::machine::Function;
use crate::registers::RegisterFile;

/// `None` if so much is live at once that planning would take more than linear time.
pub(super) fn run(function: &Function, file: &RegisterFile, frame: &mut Frame) -> Option<Result<Allocation>> {
    let mut liveness = Liveness::new(function)?;
    let webs = Webs::new(function, &liveness);
    let plan = homes::assign(function, file, &mut liveness, &webs);
    let draft = walk::run(function, file, &liveness, &webs, plan);
    Some(draft.map(|draft| stores::settle(draft, function, &liveness, &webs, (file, frame))))
}
