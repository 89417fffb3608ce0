//! The register allocator for optimised code.
//!
//! It is priority-based, after Chow and Hennessy ("The Priority-Based Coloring Approach to Register Allocation", 1990):
//! live ranges get registers in the order of their spill weights, and are split at block boundaries. Ours differs in
//! that the assignment is binding only at the headers of loops. Elsewhere a local allocator may depart from it to meet
//! an instruction's constraints. So the assignment never evicts or backtracks, and a poor one costs moves but is never
//! wrong.
//!
//! 1. [`liveness`] computes each value's live range, as a segment in each block where it is live.
//! 2. [`coalesce`] merges copy-related live ranges that do not interfere into *bundles*. A bundle has one spill slot.
//! 3. [`assign`] gives each bundle a register in the blocks where that pays, using [`interference`].
//!    Then [`fast_paths`] takes the callee-saved registers out of the early exits.
//! 4. [`rewrite`] gives each operand its location, and inserts reloads, candidate spills and [`parallel_move`]s.
//! 5. [`spill`] keeps the cheapest of the candidate spills, and allocates the spill slots. In between, [`dead_moves`]
//!    removes the moves whose results are never read.

mod assign;
mod coalesce;
mod dead_moves;
mod draft;
mod fast_paths;
mod interference;
mod liveness;
mod parallel_move;
mod rewrite;
mod spill;

use bezoar_ir::Result;

use self::coalesce::Bundles;
pub(super) use self::liveness::Liveness;
use super::Allocation;
use crate::frame::Frame;
use crate::machine::Function;
use crate::registers::RegisterFile;

pub(super) fn run(
    function: &Function,
    file: &RegisterFile,
    mut liveness: Liveness,
    frame: &mut Frame,
) -> Result<Allocation> {
    let bundles = Bundles::new(function, &liveness);
    let mut assignment = assign::run(function, file, &mut liveness, &bundles);
    let is_fast = fast_paths::find(function);
    fast_paths::avoid_saved_registers(function, file, &is_fast, &mut liveness, &mut assignment);
    let mut draft = rewrite::run(function, file, &liveness, &bundles, assignment, is_fast)?;
    spill::keep_cheapest_spills(&mut draft, &bundles);
    dead_moves::remove(&mut draft, function);
    let slots = spill::allocate_slots(&draft, function, &liveness, &bundles, file, frame);
    Ok(draft.into_allocation(&slots, function, file, frame))
}
