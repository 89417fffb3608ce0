//! What a call may cost to inline, and what each instruction costs. The unit is a fifth of a simple instruction.

use bezoar_ir::{AttributeKind, Body, Context, Inst, Intrinsic, Op, SideTable};

use super::{Site, callee_has};
use crate::Subject;

pub(super) const INSTRUCTION: i32 = 5;
const CALL: i32 = 25;

const USUAL_BUDGET: i32 = 225;
const HINTED_BUDGET: i32 = 325;
const SMALL_BUDGET: i32 = 50;
/// For the only call of a function, which then disappears.
const LAST_CALL_BUDGET: i32 = 15_000;
/// A caller of this many instructions takes in nothing that makes it larger.
const MAX_CALLER_SIZE: usize = 40_000;
/// How often a function's instructions may, on average, have been optimised already for it to be moved once more.
const MAX_REWORK: u64 = 12;

/// Where a function's calls were before any was inlined.
pub(super) struct Places {
    /// Whether every path from the call ends in failure.
    is_cold: SideTable<Inst, bool>,
}

impl Places {
    pub fn new(subject: &mut Subject<'_>) -> Self {
        let body = &*subject.body;
        let mut is_cold = SideTable::<Inst, bool>::default();
        let fails =
            |block| body.terminator(block).is_some_and(|last| matches!(body.op(last), Op::Unreachable | Op::Resume));
        let is_pad = |block| body.first_non_phi(block).is_some_and(|first| body.op(first).is_pad());
        for block in body.blocks().filter(|&block| {
            fails(block)
                || is_pad(block)
                || body.successors(block).next().is_some_and(|next| {
                    fails(next) && body.terminator(block).is_some_and(|last| matches!(body.op(last), Op::Invoke(_)))
                })
        }) {
            body.insts(block).for_each(|inst| is_cold[inst] = true);
        }
        Self { is_cold }
    }

    pub fn budget(&self, subject: &Subject<'_>, site: &Site<'_>) -> i32 {
        let (callees, data) =
            (subject.callees.expect("the inliner runs bottom-up"), &subject.context.globals[site.callee]);
        let saved = CALL + INSTRUCTION * (1 + site.arguments.len() as i32);
        let is_last = site.depth == 0 && data.linkage.is_local() && callees.mention_count(site.callee) == 1;
        let is_tired = callees.rework(site.callee) > MAX_REWORK * (site.summary.size as u64 + 16);
        let usual = subject.options.number("threshold").map_or(USUAL_BUDGET, |stated| stated.clamp(0, 1 << 20) as i32);
        let budget = if subject.body.inst_id_count() > MAX_CALLER_SIZE {
            0
        } else if is_last && !is_tired {
            LAST_CALL_BUDGET
        } else if subject.has(AttributeKind::MinSize) || self.is_cold[site.inst] {
            0
        } else if subject.prefers_size() || callee_has(subject, site, AttributeKind::Cold) {
            SMALL_BUDGET
        } else {
            let budget = if callee_has(subject, site, AttributeKind::InlineHint) {
                usual * HINTED_BUDGET / USUAL_BUDGET
            } else {
                usual
            };
            if site.summary.order.len() == 1 { budget * 3 / 2 } else { budget }
        };
        saved + budget
    }
}

/// What an instruction that does not fold away adds to the caller.
pub(super) fn of(context: &Context, body: &Body, inst: Inst) -> i32 {
    use Intrinsic::*;
    use bezoar_ir::CastOp::{BitCast, IntToPtr, PtrToInt, Trunc};
    let operands = body.operands(inst);
    match body.op(inst) {
        Op::Phi | Op::Br | Op::Ret | Op::Unreachable | Op::Alloca { .. } | Op::Freeze => 0,
        Op::ExtractValue | Op::InsertValue | Op::Cast(Trunc | BitCast | PtrToInt | IntToPtr) => 0,
        Op::GetElementPtr { .. } if operands[1..].iter().all(|index| index.as_constant().is_some()) => 0,
        Op::Switch => INSTRUCTION * (operands.len() as i32).min(4 + operands.len() as i32 / 2),
        Op::Call(..) | Op::Invoke(_) => match body.intrinsic(context, inst) {
            Some(
                LifetimeStart | LifetimeEnd | Assume | Expect | ExperimentalNoaliasScopeDecl | IsConstant | Objectsize,
            ) => 0,
            Some(Memcpy | Memmove | Memset) => 2 * INSTRUCTION,
            Some(_) => INSTRUCTION,
            None => CALL + INSTRUCTION * operands.len() as i32,
        },
        _ => INSTRUCTION,
    }
}
