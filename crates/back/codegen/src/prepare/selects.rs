//! Turns selects into a branch where a loop would wait for them: where the index that they choose decides what the next
//! iteration loads, and that load decides their condition, as in a search.
//!
//! With a conditional move each iteration takes as long as the whole chain. With a branch the processor guesses, and
//! starts the next loads at once. `!unpredictable` says that it would guess badly, and keeps the selects.

use bezoar_ir::{AttachmentKind, Body, Builder, Context, Inst, Op, Value};
use smallvec::SmallVec;

/// How many instructions are visited in search of the chain.
const MAX_VISITS: u32 = 24;
/// How far from each other the selects on one condition may be.
const MAX_DISTANCE: usize = 16;

pub fn branch_on_loaded_conditions(context: &Context, body: &mut Body) {
    let phis = body.blocks().flat_map(|block| body.phis(block));
    let selects: Vec<Inst> = phis.filter_map(|phi| waiting_select(body, phi)).collect();
    for select in selects {
        if body.op(select) == Op::Select
            && let Some(group) = group_of(body, select)
        {
            make_branch(context, body, &group);
        }
    }
}

/// The select that gives `phi` its next value, if its condition depends on a load whose address depends on `phi`.
fn waiting_select(body: &Body, phi: Inst) -> Option<Inst> {
    let &[first, _, second, _] = body.operands(phi) else { return None };
    let select = [first, second].into_iter().filter_map(Value::as_inst).find(|&it| body.op(it) == Op::Select)?;
    let is_free = body[phi].ty.is_int() && body.attachment(select, AttachmentKind::UNPREDICTABLE).is_none();
    let mut search = Search { body, phi, visits: 0 };
    (is_free && search.reaches_phi(body.operands(select)[0], false)).then_some(select)
}

struct Search<'a> {
    body: &'a Body,
    phi: Inst,
    visits: u32,
}

impl Search<'_> {
    fn reaches_phi(&mut self, value: Value, is_address: bool) -> bool {
        let (body, Some(inst)) = (self.body, value.as_inst()) else { return false };
        self.visits += 1;
        match body.op(inst) {
            _ if self.visits > MAX_VISITS => false,
            Op::Phi => inst == self.phi && is_address,
            Op::Load(_) => self.reaches_phi(body.operands(inst)[0], true),
            Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::GetElementPtr { .. } | Op::Freeze => {
                body.operands(inst).iter().any(|&operand| self.reaches_phi(operand, is_address))
            }
            _ => false,
        }
    }
}

/// The selects near `select` that have its condition, in order, unless one is used before the last.
fn group_of(body: &Body, select: Inst) -> Option<SmallVec<[Inst; 4]>> {
    let condition = body.operands(select)[0];
    let first = std::iter::successors(Some(select), |&it| body.previous_inst(it)).take(MAX_DISTANCE).last()?;
    let (mut group, mut is_used) = (SmallVec::<[Inst; 4]>::new(), false);
    for inst in std::iter::successors(Some(first), |&it| body.next_inst(it)).take(2 * MAX_DISTANCE) {
        is_used |= group.iter().any(|&member| body.operands(inst).contains(&member.into()));
        if body.op(inst) == Op::Select && body.operands(inst)[0] == condition {
            if is_used {
                return None;
            }
            group.push(inst);
        }
    }
    Some(group)
}

fn make_branch(context: &Context, body: &mut Body, group: &[Inst]) {
    let last = group[group.len() - 1];
    let (head, condition, location) = (body.block_of(last), body.operands(last)[0], body.location(last));
    let weights: SmallVec<[_; 1]> =
        body.attachments(last).iter().copied().filter(|it| it.kind == AttachmentKind::PROF).collect();
    let rest = body.next_inst(last).expect("a select is no terminator");
    let join = body.split_block(rest);
    let side = body.new_block_after(head);
    let branch = Builder { location, ..Builder::at_end(context, body, head) }.cond_br(condition, side, join);
    body.set_attachments(branch, &weights);
    Builder { location, ..Builder::at_end(context, body, side) }.br(join);
    for &select in group {
        let [_, if_true, if_false] = body.first_operands(select);
        body.remove_inst(select);
        body[select].op = Op::Phi;
        body.set_operands(select, &[if_true, side.into(), if_false, head.into()]);
        body.set_attachments(select, &[]);
        body.insert_before(rest, select);
    }
}
