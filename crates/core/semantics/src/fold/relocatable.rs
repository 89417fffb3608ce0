//! Reduces a constant to the form that a relocation can express: a symbol, less a symbol, plus a number.

use bezoar_ir::{BinaryOp, CastOp, Constant, ConstantKind, Context, Int, Op, Step, Type};

/// `plus - minus + offset`, at the width of `offset`. A symbol is a global, a `blockaddress`, a `dso_local_equivalent`
/// or a `no_cfi`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocatable {
    pub plus: Option<Constant>,
    pub minus: Option<Constant>,
    pub offset: Int,
}

impl Relocatable {
    fn number(offset: Int) -> Self {
        Self { plus: None, minus: None, offset }
    }

    /// The value, if it names no symbol.
    pub fn into_number(self) -> Option<Int> {
        self.plus.or(self.minus).is_none().then_some(self.offset)
    }

    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, offset: self.offset.neg() }
    }

    fn add(mut self, mut other: Self) -> Option<Self> {
        for (plus, minus) in [(&mut self.plus, &mut other.minus), (&mut other.plus, &mut self.minus)] {
            if plus == minus {
                (*plus, *minus) = (None, None);
            }
        }
        let one = |first: Option<Constant>, second| first.and(second).is_none().then_some(first.or(second));
        let (plus, minus) = (one(self.plus, other.plus)?, one(self.minus, other.minus)?);
        Some(Self { plus, minus, offset: self.offset.add(&other.offset) })
    }

    /// Truncates, or extends a number.
    fn fit(self, width: u32) -> Option<Self> {
        let exact = width <= self.offset.width() || self.plus.or(self.minus).is_none();
        exact.then(|| Self { offset: self.offset.resize(width), ..self })
    }
}

/// An integer or pointer constant as a linker can compute it. Undef and poison are zero.
pub fn relocatable(context: &Context, constant: Constant) -> Option<Relocatable> {
    let ty = context.constant_type(constant);
    let zero = || (ty.is_int() || ty.is_pointer()).then(|| Relocatable::number(Int::zero(context.bit_size(ty) as u32)));
    match context.constant_kind(constant) {
        ConstantKind::Int(int) => Some(Relocatable::number(int)),
        ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => zero(),
        ConstantKind::Global(_)
        | ConstantKind::BlockAddress { .. }
        | ConstantKind::DsoLocalEquivalent(_)
        | ConstantKind::NoCfi(_) => Some(Relocatable { plus: Some(constant), ..zero()? }),
        ConstantKind::Expression(expression) => reduce(context, expression.op, ty, &expression.operands),
        _ => None,
    }
}

pub(super) fn reduce(context: &Context, op: Op, ty: Type, operands: &[Constant]) -> Option<Relocatable> {
    if !ty.is_int() && !ty.is_pointer() {
        return None;
    }
    let width = context.bit_size(ty) as u32;
    let operand = |index: usize| relocatable(context, operands[index]);
    match op {
        Op::Binary(BinaryOp::Add) => operand(0)?.add(operand(1)?),
        Op::Binary(BinaryOp::Sub) => operand(0)?.add(operand(1)?.negated()),
        Op::Binary(BinaryOp::Xor) => {
            Some(Relocatable::number(operand(0)?.into_number()?.xor(&operand(1)?.into_number()?)))
        }
        Op::Cast(CastOp::Trunc | CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr) => operand(0)?.fit(width),
        Op::GetElementPtr { source } if context.index_width(ty) == width && !is_scalable(context, source) => {
            context.steps(source, operands[1..].iter().map(|&index| index.into())).try_fold(operand(0)?, |sum, step| {
                sum.add(match step {
                    Step::Field { offset } => Relocatable::number(Int::new(width, offset.into())),
                    Step::Element { index, stride } => scaled(context, index.as_constant()?, stride, width)?,
                })
            })
        }
        _ => None,
    }
}

fn is_scalable(context: &Context, ty: Type) -> bool {
    match context.as_vector(ty) {
        Some(vector) => vector.scalable,
        None => context.element_type(ty, 0).is_some_and(|element| is_scalable(context, element)),
    }
}

fn scaled(context: &Context, index: Constant, stride: u64, width: u32) -> Option<Relocatable> {
    let index = relocatable(context, index)?;
    if stride == 1 && index.offset.width() == width {
        return Some(index);
    }
    Some(Relocatable::number(index.into_number()?.resize_signed(width).mul(&Int::new(width, stride.into()))))
}
