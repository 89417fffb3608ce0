//! A loop whose shape the vectoriser can handle, and the paths through one of its iterations.

use bezoar_ir::{AttachmentKind, Block, Body, Context, Inst, Intrinsic, Op, Value};

use super::obstacle::Obstacle;
use crate::analysis::evolution::{Affine, ScalarEvolution};
use crate::analysis::{CanonicalLoop, dependence, effects};
use crate::pass::vectorise::lanewise::{Lanewise, is_memory_lane_type};
use crate::utility::edges;

/// A set of blocks is the bits of one word, by their places in reverse postorder.
const MAX_BLOCKS: usize = u64::BITS as usize;
const MAX_INSTS: usize = 600;

/// Rejects most loops in one walk over their instructions, before anything is analysed. Gives the latch.
pub fn screen(context: &Context, body: &Body, loop_: &CanonicalLoop<'_>) -> Result<Block, Obstacle> {
    if loop_.blocks.len() > MAX_BLOCKS {
        return Err(Obstacle::TooLarge);
    }
    for (count, inst) in loop_.insts(body).enumerate() {
        if count == MAX_INSTS {
            return Err(Obstacle::TooLarge);
        }
        screen_inst(context, body, inst)?;
    }
    let is_plain = body.op(edges::terminator(body, loop_.preheader)) == Op::Br
        && loop_.cfg.predecessors(loop_.header).len() == 2
        && !edges::is_addressed(body, loop_.header)
        && loop_.has_one_cycle();
    match loop_.latch {
        Some(latch) if is_plain => Ok(latch),
        _ => Err(Obstacle::ControlFlow),
    }
}

fn screen_inst(context: &Context, body: &Body, inst: Inst) -> Result<(), Obstacle> {
    let accessible = |value| is_memory_lane_type(context, body.type_of(context, value));
    match body.op(inst) {
        Op::Load(access) | Op::Store(access) if !access.is_plain() => Err(dependence::Obstacle::OrderedAccess.into()),
        Op::Load(_) if !accessible(inst.into()) => Err(Obstacle::LaneType),
        Op::Store(_) if !accessible(body.operands(inst)[0]) => Err(Obstacle::LaneType),
        Op::Store(_) if body.attachment(inst, AttachmentKind::NONTEMPORAL).is_some() => Err(Obstacle::NonTemporal),
        Op::Load(_) | Op::Store(_) | Op::Phi | Op::Br | Op::CondBr | Op::Switch => Ok(()),
        Op::Call(..) if is_left_out(context, body, inst) || Lanewise::of_any_type(context, body, inst).is_some() => {
            Ok(())
        }
        Op::Call(..) | Op::Invoke(_) => Err(Obstacle::Call),
        op if effects::is_arithmetic(op) => Ok(()),
        op => Err(Obstacle::Operation(op.keyword())),
    }
}

/// Whether a call has no effect, and need not be in the vector loop unless its result is.
fn is_left_out(context: &Context, body: &Body, call: Inst) -> bool {
    use Intrinsic::*;
    matches!(
        body.intrinsic(context, call),
        Some(Assume | ExperimentalNoaliasScopeDecl | SaddWithOverflow | UaddWithOverflow)
            | Some(SsubWithOverflow | UsubWithOverflow | SmulWithOverflow | UmulWithOverflow)
    )
}

pub struct Candidate<'a> {
    pub context: &'a Context,
    pub evolution: &'a ScalarEvolution<'a>,
    pub body: &'a Body,
    pub loop_: CanonicalLoop<'a>,
    pub latch: Block,
    /// For each block, those that it leads to within one iteration.
    successors: Vec<u64>,
}

impl<'a> Candidate<'a> {
    /// The loop must have passed [`screen`].
    pub fn new(evolution: &'a ScalarEvolution<'a>, body: &'a Body, loop_: CanonicalLoop<'a>, latch: Block) -> Self {
        let mut candidate = Self { context: evolution.context, evolution, body, loop_, latch, successors: Vec::new() };
        for &block in loop_.blocks {
            let onward = loop_.cfg.successors(block).iter().filter(|&&next| next != loop_.header);
            candidate.successors.push(candidate.set_of(onward.copied()));
        }
        candidate
    }

    fn set_of(&self, blocks: impl IntoIterator<Item = Block>) -> u64 {
        let place = |block| self.loop_.blocks.iter().position(|&own| own == block);
        blocks.into_iter().filter_map(place).fold(0, |set, place| set | 1 << place)
    }

    /// The blocks that paths from `from` get to without passing any of `barriers`.
    fn reached(&self, from: Block, barriers: u64) -> u64 {
        let extend =
            |set: u64, (place, successors)| if set >> place & 1 == 1 { set | successors & !barriers } else { set };
        self.successors.iter().enumerate().fold(self.set_of([from]) & !barriers, extend)
    }

    /// Whether each path from `from` to the end of the iteration passes one of `blocks`.
    pub fn always_passes(&self, from: Block, blocks: impl IntoIterator<Item = Block>) -> bool {
        self.reached(from, self.set_of(blocks)) & self.set_of([self.latch]) == 0
    }

    /// Whether each whole iteration runs one of `insts`.
    pub fn always_runs(&self, insts: impl IntoIterator<Item = Inst>) -> bool {
        self.always_passes(self.loop_.header, insts.into_iter().map(|inst| self.body.block_of(inst)))
    }

    /// Whether no iteration runs both instructions.
    pub fn are_exclusive(&self, first: Inst, second: Inst) -> bool {
        let leads = |from, to| self.reached(self.body.block_of(from), 0) & self.set_of([self.body.block_of(to)]) != 0;
        !leads(first, second) && !leads(second, first)
    }

    /// The start and the step of an instruction that has them without any assumption.
    pub fn affine(&self, inst: Inst) -> Option<Affine> {
        self.evolution.affine(self.evolution.of(self.body, inst)?, self.loop_.id)
    }

    /// What a phi of the header is given for the first iteration, and for the next one.
    pub fn start_and_next(&self, phi: Inst) -> [Value; 2] {
        [self.loop_.preheader, self.latch].map(|from| edges::incoming_value(self.body, phi, from))
    }
}
