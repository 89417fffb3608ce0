//! Turns a branch on whether an integer is one of a few constants into a `switch`, if a bit test can then decide it.

use bezoar_ir::{AttachmentKind, BinaryOp, Body, Constant, Context, Inst, IntPredicate, Op, Type, Value};
use smallvec::SmallVec;

/// Fewer values are as quickly compared.
const MIN_MEMBERS: usize = 3;
/// The longest range that is spelled out.
const MAX_RANGE: i64 = 16;
/// How many conditions are looked at.
const MAX_VISITS: u32 = 16;

/// The constants for which a condition has the `outcome`.
struct Members<'a> {
    context: &'a Context,
    body: &'a Body,
    outcome: bool,
    value: Option<Value>,
    numbers: SmallVec<[i64; 8]>,
    visits: u32,
}

pub(super) fn make_switch(context: &Context, body: &mut Body, branch: Inst) {
    let [condition, if_true, if_false] = body.first_operands(branch);
    let Some(outcome) = [true, false].into_iter().find(|&outcome| parts(body, condition, outcome).is_some()) else {
        return;
    };
    let mut members = Members { context, body, outcome, value: None, numbers: SmallVec::new(), visits: 0 };
    let (Some(()), Members { value: Some(value), mut numbers, .. }) = (members.gather(condition), members) else {
        return;
    };
    numbers.sort_unstable();
    numbers.dedup();
    let has_advice = [AttachmentKind::PROF, AttachmentKind::UNPREDICTABLE]
        .iter()
        .any(|&kind| body.attachment(branch, kind).is_some());
    if has_advice
        || numbers.len() < MIN_MEMBERS
        || numbers[0].abs_diff(numbers[numbers.len() - 1]) >= context.bit_size(Type::PTR)
    {
        return;
    }
    let (ty, (inside, outside)) =
        (body.type_of(context, value), if outcome { (if_true, if_false) } else { (if_false, if_true) });
    let cases = numbers.iter().flat_map(|&number| [context.int(ty, number).into(), inside]);
    body[branch].op = Op::Switch;
    body.set_operands(branch, &[value, outside].into_iter().chain(cases).collect::<Vec<_>>());
}

/// The two conditions of which either is enough for `condition` to have the `outcome`.
fn parts(body: &Body, condition: Value, outcome: bool) -> Option<[Value; 2]> {
    let inst = condition.as_inst()?;
    let (either, known) = (if outcome { BinaryOp::Or } else { BinaryOp::And }, Value::from(Constant::from(outcome)));
    match (body.op(inst), body.operands(inst)) {
        (Op::Binary(op), &[first, second]) if op == either => Some([first, second]),
        (Op::Select, &[first, if_true, second]) if outcome && if_true == known => Some([first, second]),
        (Op::Select, &[first, second, if_false]) if !outcome && if_false == known => Some([first, second]),
        _ => None,
    }
}

impl Members<'_> {
    fn gather(&mut self, condition: Value) -> Option<()> {
        self.visits += 1;
        match parts(self.body, condition, self.outcome) {
            _ if self.visits > MAX_VISITS => None,
            Some(parts) => parts.into_iter().try_for_each(|part| self.gather(part)),
            None => self.gather_test(condition.as_inst()?),
        }
    }

    /// An equality, or a short range. Its constants are not negative, so that none wraps.
    fn gather_test(&mut self, test: Inst) -> Option<()> {
        let Self { context, body, .. } = *self;
        let (Op::ICmp(predicate), &[left, right]) = (body.op(test), body.operands(test)) else { return None };
        let bound = context.as_i64(right)?;
        let (value, first, count) = match if self.outcome { predicate } else { predicate.negated() } {
            IntPredicate::Eq => (left, bound, 1),
            IntPredicate::Ult => {
                let sum = left.as_inst().filter(|&sum| body.op(sum) == Op::Binary(BinaryOp::Add))?;
                let [value, addend] = body.first_operands(sum);
                (value, context.as_i64(addend)?.checked_neg()?, bound)
            }
            _ => return None,
        };
        let highest = i64::MAX >> 64u32.checked_sub(body.type_of(context, value).int_width()?)?;
        let fits = (1..=MAX_RANGE).contains(&count) && (0..=highest - count).contains(&first);
        (fits && *self.value.get_or_insert(value) == value).then(|| self.numbers.extend(first..first + count))
    }
}
