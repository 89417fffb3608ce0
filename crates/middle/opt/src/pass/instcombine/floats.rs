//! Folds of float arithmetic that give the same number by cheaper operations.

use bezoar_ir::*;
use bezoar_semantics::fold;
use smallvec::SmallVec;

use super::Combiner;
use crate::analysis::{FloatRange, cannot_be_undef};
use crate::utility::constants::{float_one, may_flush};

/// How many operations deep an expression in `double` is followed.
const MAX_DEPTH: u32 = 3;
/// The largest exponent that becomes products.
const MAX_EXPONENT: u64 = 16;
/// A `float` holds each integer up to this.
const MAX_EXACT_INTEGER: u64 = 1 << f32::MANTISSA_DIGITS;

/// How an operation on `double`s that are all `float`s relates to the same one on `float`s.
#[derive(PartialEq)]
enum Narrowing {
    /// It gives that number.
    Exact,
    /// It rounds to that number. A `double` has over twice the digits, so rounding twice does no harm (Figueroa, "When
    /// is Double Rounding Innocuous?", 1995).
    Rounded,
}

/// C computes in `double` wherever a constant lacks its suffix.
impl Combiner<'_> {
    pub(super) fn through_floats(&mut self, inst: Inst) -> Option<Value> {
        match self.body.op(inst) {
            _ if !self.may_build() => None,
            Op::Binary(BinaryOp::FDiv) => self.product_with_reciprocal(inst),
            Op::Cast(CastOp::FpTrunc) if self.body[inst].ty == Type::FLOAT => {
                let [wide] = self.body.first_operands(inst);
                let rounds_once = || self.narrowing(wide).is_some() && self.are_floats(self.inputs(wide), 0);
                (self.are_floats(&[wide], 0) || rounds_once()).then(|| self.as_float(wide))
            }
            op @ Op::FCmp(_) if self.are_floats(self.body.operands(inst), 0) => {
                let operands = self.body.first_operands::<2>(inst).map(|operand| self.as_float(operand));
                Some(self.build(op, self.body[inst].flags, Type::I1, &operands))
            }
            _ => None,
        }
    }

    fn narrowing(&self, value: Value) -> Option<Narrowing> {
        use Intrinsic::*;
        let inst = value.as_inst().filter(|&inst| self.uses[inst] == 1 && self.body[inst].ty == Type::DOUBLE)?;
        match (self.body.op(inst), self.function().intrinsic(inst)) {
            (Op::FNeg | Op::Select, _) | (_, Some(Fabs | Copysign | Minnum | Maxnum | Minimum | Maximum)) => {
                Some(Narrowing::Exact)
            }
            (_, Some(Floor | Ceil | Trunc | Round | Roundeven | Rint | Nearbyint)) => Some(Narrowing::Exact),
            (Op::Binary(BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv), _) | (_, Some(Sqrt)) => {
                Some(Narrowing::Rounded)
            }
            _ => None,
        }
    }

    /// The operands of an operation that can be narrowed, without its condition or callee.
    fn inputs(&self, value: Value) -> &[Value] {
        let inst = value.as_inst().expect("an operation is an instruction");
        &self.body.operands(inst)[usize::from(matches!(self.body.op(inst), Op::Select | Op::Call(..)))..]
    }

    /// Whether each of some values is a `double` that some `float` equals.
    fn are_floats(&self, values: &[Value], depth: u32) -> bool {
        let function = self.function();
        let is_float = |value: Value| match value.as_inst().map(|inst| (self.body.op(inst), self.body.operands(inst))) {
            None => self.float_constant(value).is_some(),
            Some((Op::Cast(CastOp::FpExt), &[narrow])) => function.type_of(narrow) == Type::FLOAT,
            Some((Op::Cast(cast @ (CastOp::SiToFp | CastOp::UiToFp)), &[integer])) if self.has_one_use(value) => {
                self.facts.of(function, integer).is_some_and(|known| match cast {
                    CastOp::SiToFp => known.smin.unsigned_abs().max(known.smax.unsigned_abs()) <= MAX_EXACT_INTEGER,
                    _ => known.umax <= MAX_EXACT_INTEGER,
                })
            }
            _ => {
                depth < MAX_DEPTH
                    && self.narrowing(value) == Some(Narrowing::Exact)
                    && self.are_floats(self.inputs(value), depth + 1)
            }
        };
        values.iter().all(|&value| function.type_of(value) == Type::DOUBLE && is_float(value))
            && !may_flush(function.attributes())
    }

    fn float_constant(&self, value: Value) -> Option<Constant> {
        let cast = |op, ty, constant| fold::operation(self.context, Op::Cast(op), Flags::empty(), ty, &[constant]);
        let wide = value.as_constant()?;
        let narrow = cast(CastOp::FpTrunc, Type::FLOAT, wide)?;
        (cast(CastOp::FpExt, Type::DOUBLE, narrow) == Some(wide)).then_some(narrow)
    }

    /// Builds an expression that can be narrowed anew, in `float`.
    fn as_float(&mut self, value: Value) -> Value {
        let Some(inst) = value.as_inst() else {
            return self.float_constant(value).expect("the constant fits").into();
        };
        // The result may now overflow.
        let (op, flags) = (self.body.op(inst), self.body[inst].flags - Flags::NINF);
        let first = self.body.operands(inst)[0];
        match op {
            Op::Cast(CastOp::FpExt) => return self.share(first),
            Op::Cast(_) => return self.make(op, Type::FLOAT, &[first]),
            _ => {}
        }
        let inputs = SmallVec::<[Value; 3]>::from(self.inputs(value));
        let mut operands: SmallVec<[Value; 3]> = inputs.into_iter().map(|input| self.as_float(input)).collect();
        if let Some(intrinsic) = self.function().intrinsic(inst) {
            return self.call_with_flags(intrinsic, flags, Type::FLOAT, &operands);
        }
        if op == Op::Select {
            operands.insert(0, self.share(first));
        }
        self.build(op, flags, Type::FLOAT, &operands)
    }
}

/// Quotients, powers and roots.
impl Combiner<'_> {
    /// The reciprocal of a power of two is exact. Any other needs `arcp`.
    fn product_with_reciprocal(&mut self, quotient: Inst) -> Option<Value> {
        let ([dividend, divisor], data) = (self.body.first_operands(quotient), self.body[quotient]);
        let constant = divisor.as_constant()?;
        let operands = [float_one(self.context, data.ty)?, constant];
        let reciprocal = fold::operation(self.context, data.op, Flags::empty(), data.ty, &operands)?.into();
        let [Some(number), Some(_)] = [divisor, reciprocal].map(|it| FloatRange::of(self.function(), it).as_normal())
        else {
            return None;
        };
        let is_power_of_two = number.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
        if !is_power_of_two && !data.flags.contains(Flags::ARCP) {
            return None;
        }
        let operands = [self.share(dividend), reciprocal];
        Some(self.build(Op::Binary(BinaryOp::FMul), data.flags, data.ty, &operands))
    }

    /// A call of `llvm.pow` that squares, or one of `llvm.powi` with a small exponent. The products are those of binary
    /// exponentiation from the lowest bit, as in the run-time library.
    pub(super) fn power(&mut self, call: Inst) -> Option<Value> {
        let ([_, base, exponent], InstData { ty, flags, .. }) = (self.body.first_operands(call), self.body[call]);
        let is_square = || FloatRange::of(self.function(), exponent).as_normal() == Some(2.0);
        let exponent = self.context.as_i64(exponent).or_else(|| is_square().then_some(2))?;
        if !self.may_build() || !(1..=MAX_EXPONENT).contains(&exponent.unsigned_abs()) {
            return None;
        }
        let one = float_one(self.context, ty)?.into();
        let is_one_value = cannot_be_undef(self.function(), base);
        let mut square = if is_one_value { self.share(base) } else { self.make(Op::Freeze, ty, &[base]) };
        // A partial product may overflow although the result does not.
        let (multiply, flags) = (Op::Binary(BinaryOp::FMul), flags - Flags::NINF);
        let (mut product, mut bits) = (None, exponent.unsigned_abs());
        loop {
            if bits & 1 != 0 {
                let factor = self.share(square);
                product = Some(product.map_or(factor, |earlier| self.build(multiply, flags, ty, &[earlier, factor])));
            }
            bits >>= 1;
            if bits == 0 {
                break;
            }
            let factors = [self.share(square), square];
            square = self.build(multiply, flags, ty, &factors);
        }
        self.release(square);
        Some(if exponent < 0 { self.build(Op::Binary(BinaryOp::FDiv), flags, ty, &[one, product?]) } else { product? })
    }

    /// The C library's square root only sets `errno` for a negative argument.
    pub(super) fn root_of_natural(&mut self, call: Inst, argument: Value) -> Option<Value> {
        let InstData { ty, flags, .. } = self.body[call];
        if FloatRange::of(self.function(), argument).low < 0.0 || !self.may_build() {
            return None;
        }
        let argument = self.share(argument);
        Some(self.call_with_flags(Intrinsic::Sqrt, flags, ty, &[argument]))
    }
}
