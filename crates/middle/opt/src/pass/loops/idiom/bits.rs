//! Finds the loops that clear or shift out one bit of a value until it is zero, and do nothing else but count.

use bezoar_ir::*;

use crate::analysis::evolution::{Expr, Sign};
use crate::analysis::{CanonicalLoop, LiveOuts, LoopNest, Use, effects};
use crate::context::PassContext;
use crate::utility::edges;
use crate::utility::expander::Expander;

const MAX_INSTRUCTIONS: usize = 12;
/// The instruction that counts must not cost more than this.
const MAX_COST: u32 = 4;

struct BitLoop<'a> {
    loop_: CanonicalLoop<'a>,
    start: Value,
    /// The value that is tested. It is zero after the loop.
    next: Inst,
    intrinsic: Intrinsic,
}

/// Makes each such loop run once, with closed forms for what is used after it. Returns how many there were.
pub(super) fn count_loops(pass: &mut PassContext<'_>, nest: &LoopNest) -> usize {
    let mut found: Vec<_> =
        nest.canonical_loops().filter_map(|loop_| BitLoop::of(pass.context, pass.body, loop_)).collect();
    found.retain(|it| pass.costs().operation(it.intrinsic, pass.body[it.next].ty, &[]).instructions() <= MAX_COST);
    if found.is_empty() {
        return 0;
    }
    let (evolution, live_outs) = (pass.scalar_evolution(), LiveOuts::new(pass.body, nest));
    let mut expander = Expander::new(&evolution);
    // Unlike a list of uses, these also reach the closed forms of a later loop.
    let (mut replacements, mut headers) = (Replacements::default(), Vec::new());
    for it in found {
        let (id, header) = (it.loop_.id, it.loop_.header);
        let recurrence = |site: Use| {
            let value = pass.body.operands(site.user)[site.index as usize];
            if value == it.next.into() {
                return Some((it.next, evolution.constant(pass.body[it.next].ty, 0)));
            }
            let expr = evolution.of_use(pass.body, value, header)?;
            let has_closed_form =
                evolution.affine(expr, id).is_some() && !evolution.may_have_poison_step(pass.body, value, expr, id);
            has_closed_form.then_some((value.as_inst()?, expr))
        };
        let Some(results) = live_outs.of(id).map(recurrence).collect::<Option<Vec<(Inst, Expr)>>>() else { continue };
        let builder = &mut Builder::before(pass.context, pass.body, edges::terminator(pass.body, it.loop_.preheader));
        let trips = it.trips(builder);
        let trips = evolution.unknown(builder.body, trips).expect("the counted value is narrow");
        // The test follows the first step, even for a start of zero.
        let last = evolution.add_constant(evolution.max(Sign::Unsigned, trips, evolution.constant_like(trips, 1)), -1);
        for (inst, expr) in results {
            let value = evolution.at_iteration(expr, id, last).expect("the value is affine");
            replacements.insert(inst, expander.expand(builder, value));
        }
        headers.push(header);
    }
    for &header in &headers {
        let branch = edges::terminator(pass.body, header);
        let leaves_if = pass.body.operands(branch)[1] != header.into();
        pass.body.operands_mut(branch)[0] = Constant::from(leaves_if).into();
    }
    replacements.apply(pass.body);
    headers.len()
}

impl<'a> BitLoop<'a> {
    fn of(context: &Context, body: &Body, loop_: CanonicalLoop<'a>) -> Option<Self> {
        let (header, branch) = (loop_.header, edges::terminator(body, loop_.header));
        let (&[_], Op::CondBr, &[condition, if_true, if_false]) =
            (loop_.blocks, body.op(branch), body.operands(branch))
        else {
            return None;
        };
        let compare = condition.as_inst()?;
        let (Op::ICmp(predicate), &[tested, bound]) = (body.op(compare), body.operands(compare)) else { return None };
        let stays_if = if if_true == header.into() { predicate } else { predicate.negated() };
        // The one iteration that is left sees some of the last one's values, so nothing in it may trap.
        let is_pure = |inst| match body.op(inst) {
            Op::Binary(op) => !op.is_division(),
            op => effects::is_arithmetic(op) || matches!(op, Op::Phi | Op::CondBr),
        };
        if if_true == if_false || body.insts(header).nth(MAX_INSTRUCTIONS).is_some() || !body.insts(header).all(is_pure)
        {
            return None;
        }
        body.phis(header)
            .filter(|&phi| body[phi].ty.int_width().is_some_and(|width| (8..=64).contains(&width)))
            .find_map(|phi| {
                let next = edges::incoming_value(body, phi, header).as_inst()?;
                let intrinsic = counted_by(context, body, phi, next)?;
                let goes_on_until_zero = match (stays_if, context.as_i64(bound)?) {
                    (IntPredicate::Ne, 0) => tested == next.into(),
                    (IntPredicate::Ugt, 1) | (IntPredicate::Uge, 2) => {
                        tested == phi.into() && intrinsic == Intrinsic::Ctlz
                    }
                    _ => false,
                };
                goes_on_until_zero.then(|| Self {
                    loop_,
                    start: edges::incoming_value(body, phi, loop_.preheader),
                    next,
                    intrinsic,
                })
            })
    }

    /// Computes how many steps it takes to get from the start to zero.
    fn trips(&self, builder: &mut Builder<'_>) -> Value {
        let ty = builder.type_of(self.start);
        if self.intrinsic == Intrinsic::Ctpop {
            return builder.intrinsic(self.intrinsic, ty, &[self.start]);
        }
        let zeros = builder.intrinsic(self.intrinsic, ty, &[self.start, Constant::FALSE.into()]);
        builder.sub(builder.int(ty, builder.context.bit_size(ty) as i64), zeros)
    }
}

/// The intrinsic that tells how often a phi can be stepped before it is zero.
fn counted_by(context: &Context, body: &Body, phi: Inst, next: Inst) -> Option<Intrinsic> {
    let is_with = |inst: Inst, op, constant| {
        body.op(inst) == Op::Binary(op)
            && body.operands(inst)[0] == phi.into()
            && context.as_i64(body.operands(inst)[1]) == Some(constant)
    };
    let is_decrement = |value: Value| value.as_inst().is_some_and(|inst| is_with(inst, BinaryOp::Add, -1));
    match (body.op(next), body.operands(next)) {
        (Op::Binary(BinaryOp::And), &[own, other] | &[other, own]) if own == phi.into() && is_decrement(other) => {
            Some(Intrinsic::Ctpop)
        }
        _ if is_with(next, BinaryOp::LShr, 1) => Some(Intrinsic::Ctlz),
        _ if is_with(next, BinaryOp::Shl, 1) => Some(Intrinsic::Cttz),
        _ => None,
    }
}
