//! The cost of operations that work lane by lane on one type.

use bezoar_ir::BinaryOp::*;
use bezoar_ir::Intrinsic::*;
use bezoar_ir::{Align, Flags, FloatPredicate, IntPredicate, Intrinsic, Op, Type, Value};

use super::CostModel;
use crate::{Action, Cost, Lanes, Operand, Operation};

const DIVISION: Cost = Cost::of(20);
const FLOAT_DIVISION: Cost = Cost::of(10);
/// What a routine of the library does, apart from being called.
const ROUTINE: Cost = Cost::of(20);

impl CostModel<'_> {
    /// A binary operation, `fneg`, comparison, `select` or lane-wise intrinsic. `ty` is the type that it works on: that
    /// of the values compared, or chosen between. `operands` may leave out those at the end that nothing is known of.
    ///
    /// A mask is taken to have lanes as wide as those of `ty`; [`Self::mask_resize`] adds what it costs if not.
    pub fn operation(&self, action: impl Into<Action>, ty: Type, operands: &[Operand]) -> Cost {
        self.lanewise(action.into(), self.lanes(ty), operands, Flags::empty())
    }

    pub(super) fn lanewise(&self, action: Action, lanes: Lanes, operands: &[Operand], flags: Flags) -> Cost {
        if let Some(cost) = self.by_registers(action, lanes, operands, flags) {
            return cost;
        }
        let each = self.scalar(action, lanes.with_count(1), operands, flags);
        let is_extracted = |index| matches!(operands.get(index), None | Some(Operand::Any | Operand::Within(_)));
        let extracted = (0..arity(action)).filter(|&index| is_extracted(index)).count() as u32;
        each * lanes.count + self.all_extracted(lanes) * extracted + self.all_inserted(lanes)
    }

    fn by_registers(&self, action: Action, lanes: Lanes, operands: &[Operand], flags: Flags) -> Option<Cost> {
        let (register, count) = self.split(lanes)?;
        let register = if register.lane.is_pointer() { register.of_integers(register.width) } else { register };
        Some(self.in_register(action, register, operands, flags)? * count)
    }

    fn in_register(&self, action: Action, register: Lanes, operands: &[Operand], flags: Flags) -> Option<Cost> {
        self.direct(action, register, operands).or_else(|| {
            let step = |action, lanes, operands: &[Operand]| self.in_register(action, lanes, operands, flags);
            formula(action, register, operands, flags, &step)
        })
    }

    fn scalar(&self, action: Action, lanes: Lanes, operands: &[Operand], flags: Flags) -> Cost {
        let words = self.words(lanes);
        let legal = match lanes.lane.int_width() {
            Some(width) => lanes.of_integers(width.next_power_of_two().clamp(8, self.types.word)),
            None if lanes.lane.is_pointer() => lanes.of_integers(self.types.word),
            None => lanes,
        };
        let step = |action, lanes, operands: &[Operand]| Some(self.scalar(action, lanes, operands, flags));
        let one_word = self.direct(action, legal, operands).or_else(|| formula(action, legal, operands, flags, &step));
        match (one_word, action) {
            (None, _) => self.call + ROUTINE,
            (Some(cost), Action::Op(Op::Binary(op))) if op == Mul || op.is_shift() || op.is_division() => {
                cost * words * words
            }
            (Some(cost), _) => cost * words,
        }
    }

    /// What the target does itself, if need be to each half of a register.
    fn direct(&self, action: Action, lanes: Lanes, operands: &[Operand]) -> Option<Cost> {
        if let (Action::Op(Op::Binary(op)), Some(Operand::Constant(_))) = (action, operands.get(1))
            && op.is_division()
        {
            return None;
        } else if let Some(cost) = self.table().operation(action, lanes, operands) {
            return Some(cost);
        } else if self.is_supported(action, lanes, operands) {
            return Some(match action {
                Action::Op(Op::Binary(op)) if op.is_division() => DIVISION,
                Action::Op(Op::Binary(FDiv)) | Action::Intrinsic(Sqrt) => FLOAT_DIVISION,
                _ => Cost::ONE,
            });
        }
        let has_halves = lanes.count > 1 && lanes.bits() > self.types.vector;
        let half = if has_halves { self.direct(action, lanes.with_count(lanes.count / 2), operands) } else { None };
        Some(half? * 2 + Cost::ONE)
    }

    fn is_supported(&self, action: Action, lanes: Lanes, operands: &[Operand]) -> bool {
        let is_core = match action {
            Action::Op(Op::Binary(op)) => !op.is_division() && !op.is_float(),
            Action::Op(op) => matches!(op, Op::ICmp(_) | Op::Select),
            Action::Intrinsic(_) => false,
        };
        if is_core && lanes.count == 1 {
            return true;
        } else if lanes.lane.is_float() && !self.has_float(lanes.lane) {
            return false;
        }
        let ty = self.type_of(lanes);
        let stand_in = |index: u32| match operands.get(index as usize) {
            Some(&Operand::Constant(number)) if lanes.lane.is_int() => self.context.int(ty, number).into(),
            _ => Value::parameter(index),
        };
        let (flags, operands) = (Flags::empty(), &[0, 1, 2].map(stand_in));
        let operation =
            Operation { action, flags, ty, input: ty, second: ty, operands, unused: false, align: Align::ONE };
        self.table().supports(self.context, &operation)
    }
}

/// How many operands have the type that is worked on.
fn arity(action: Action) -> usize {
    match action {
        Action::Op(Op::Select) | Action::Intrinsic(Fma | Fmuladd | Fshl | Fshr) => 3,
        Action::Op(Op::FNeg) | Action::Intrinsic(Abs | Ctpop | Ctlz | Cttz | Bswap | Bitreverse | Sqrt | Fabs) => 1,
        Action::Intrinsic(Floor | Ceil | Trunc | Round | Roundeven | Rint | Nearbyint) => 1,
        Action::Intrinsic(Sin | Cos | Tan | Exp | Exp2 | Log | Log2 | Log10) => 1,
        _ => 2,
    }
}

/// The cost of one step of an expansion.
type Step<'a> = &'a dyn Fn(Action, Lanes, &[Operand]) -> Option<Cost>;

/// The cost of the expansion that all targets share, if there is one.
fn formula(action: Action, lanes: Lanes, operands: &[Operand], flags: Flags, step: Step<'_>) -> Option<Cost> {
    let binary = |op, right| step(Op::Binary(op).into(), lanes, &[Operand::Any, right]);
    let shift = |op| binary(op, Operand::Constant(1));
    let compare = |predicate| step(Op::ICmp(predicate).into(), lanes, &[]);
    let intrinsic = |intrinsic: Intrinsic| step(intrinsic.into(), lanes, &[]);
    let second = operands.get(1).copied().unwrap_or(Operand::Any);
    match action {
        Action::Op(Op::Binary(op)) if op.is_division() && matches!(second, Operand::Constant(_)) => {
            let quotient = match (op, second.is_power_of_two()) {
                (URem, true) => return Some(Cost::ONE),
                (UDiv, true) => shift(LShr)?,
                (_, true) => shift(AShr)? * 2 + shift(LShr)? + Cost::ONE,
                (UDiv | URem, false) => intrinsic(UmulHigh)? + shift(LShr)? + Cost::ONE,
                (_, false) => intrinsic(SmulHigh)? + shift(AShr)? * 2 + Cost::ONE,
            };
            Some(if matches!(op, URem | SRem) { quotient + binary(Mul, second)? + Cost::ONE } else { quotient })
        }
        // Another predicate is the negation of one that exists, and an unsigned one flips the signs first.
        Action::Op(Op::ICmp(predicate)) => match predicate {
            IntPredicate::Eq | IntPredicate::Sgt => None,
            IntPredicate::Slt => compare(IntPredicate::Sgt),
            IntPredicate::Ne => Some(compare(IntPredicate::Eq)? + Cost::HALF),
            _ if predicate.is_signed() => Some(compare(IntPredicate::Sgt)? + Cost::HALF),
            _ => Some(compare(IntPredicate::Sgt)? + Cost::of(if second.is_uniform() { 1 } else { 2 })),
        },
        Action::Op(Op::FNeg) => Some(Cost::ONE),
        Action::Op(_) => None,
        Action::Intrinsic(intrinsic) if lanes.lane.is_float() => float_formula(intrinsic, lanes, flags, step),
        Action::Intrinsic(intrinsic) => integer_formula(intrinsic, lanes, operands, step),
    }
}

fn integer_formula(intrinsic: Intrinsic, lanes: Lanes, operands: &[Operand], step: Step<'_>) -> Option<Cost> {
    let shift = |op, amount| step(Op::Binary(op).into(), lanes, &[Operand::Any, amount]);
    let right = || shift(LShr, Operand::Constant(1));
    let compare = |predicate| step(Op::ICmp(predicate).into(), lanes, &[]);
    let select = || step(Op::Select.into(), lanes, &[]);
    let other = |intrinsic: Intrinsic| step(intrinsic.into(), lanes, &[]);
    let byte_stages = lanes.width.ilog2().saturating_sub(3);
    Some(match intrinsic {
        Smin | Smax => compare(IntPredicate::Sgt)? + select()?,
        Umin | Umax => compare(IntPredicate::Ugt)? + select()?,
        Abs => shift(AShr, Operand::Constant((lanes.width - 1).into()))? + Cost::of(2),
        Scmp => compare(IntPredicate::Sgt)? * 2 + Cost::of(2),
        Ucmp => compare(IntPredicate::Ugt)? * 2 + Cost::of(2),
        UaddSat => other(Umin)? + Cost::of(2),
        UsubSat => other(Umax)? + Cost::ONE,
        UaddWithOverflow | UsubWithOverflow => compare(IntPredicate::Ugt)? + Cost::ONE,
        SaddWithOverflow | SsubWithOverflow => compare(IntPredicate::Sgt)? + Cost::of(4),
        SaddSat | SsubSat => other(SaddWithOverflow)? + select()? + Cost::of(2),
        UmulHigh | SmulHigh if lanes.count == 1 => Cost::of(3),
        UmulHigh | SmulHigh if lanes.width == 8 => Cost::of(9),
        UmulWithOverflow | SmulWithOverflow => {
            other(UmulHigh)? + step(Op::Binary(Mul).into(), lanes, &[])? + Cost::of(2)
        }
        Ctpop => (right()? + Cost::of(2)) * 3 + Cost::of(1 + 2 * byte_stages),
        Cttz => other(Ctpop)? + Cost::of(2),
        Ctlz => other(Ctpop)? + (right()? + Cost::ONE) * lanes.width.ilog2() + Cost::ONE,
        Bswap => Cost::of(5 * byte_stages),
        Bitreverse => Cost::of(15) + if lanes.width > 8 { other(Bswap)? } else { Cost::FREE },
        Fshl | Fshr => {
            let amount = operands.get(2).copied().unwrap_or(Operand::Any);
            let rest = Cost::of(if matches!(amount, Operand::Constant(_)) { 1 } else { 4 });
            shift(Shl, amount)? + shift(LShr, amount)? + rest
        }
        _ => return None,
    })
}

fn float_formula(intrinsic: Intrinsic, lanes: Lanes, flags: Flags, step: Step<'_>) -> Option<Cost> {
    let plain = |op: Op| step(op.into(), lanes, &[]);
    Some(match intrinsic {
        Fabs => Cost::ONE,
        Copysign => Cost::of(3),
        Fmuladd => plain(Op::Binary(FMul))? + plain(Op::Binary(FAdd))?,
        Minnum | Maxnum | Minimum | Maximum | Minimumnum | Maximumnum => {
            let compare = plain(Op::FCmp(FloatPredicate::Olt))?;
            let cases = (Flags::NNAN | Flags::NSZ).difference(flags).bits().count_ones();
            compare + (compare + plain(Op::Select)?) * cases
        }
        _ => return None,
    })
}
