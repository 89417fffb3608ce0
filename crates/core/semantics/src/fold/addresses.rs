//! What is known of addresses before linking.

use bezoar_ir::{
    AttachmentKind, BinaryOp, CastOp, Constant, ConstantKind, Context, Expression, Flags, GlobalData, GlobalKind, Int,
    IntPredicate, Linkage, Op, Step, Type, UnnamedAddress,
};

use crate::Bits;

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

fn reduce(context: &Context, op: Op, ty: Type, operands: &[Constant]) -> Option<Relocatable> {
    let width = (ty.is_int() || ty.is_pointer()).then(|| context.bit_size(ty) as u32)?;
    let operand = |index: usize| relocatable(context, operands[index]);
    match op {
        Op::Binary(BinaryOp::Add) => operand(0)?.add(operand(1)?),
        Op::Binary(BinaryOp::Sub) => operand(0)?.add(operand(1)?.negated()),
        Op::Binary(BinaryOp::Xor) => {
            Some(Relocatable::number(operand(0)?.into_number()?.xor(&operand(1)?.into_number()?)))
        }
        Op::Cast(CastOp::Trunc | CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr) => operand(0)?.fit(width),
        Op::GetElementPtr { source } if context.index_width(ty) == width => context
            .steps(source, operands[1..].iter().map(|&index| index.into()))
            .try_fold(operand(0)?, |sum, step| {
                sum.add(match step {
                    Step::Field { offset } => Relocatable::number(Int::new(width, offset.into())),
                    Step::Element { index, stride } => scaled(context, index.as_constant()?, stride, width)?,
                })
            })
            .filter(|_| !is_scalable(context, source)),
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

pub fn fold(context: &Context, op: Op, flags: Flags, ty: Type, operands: &[Constant]) -> Option<Constant> {
    match (op, operands) {
        (Op::ICmp(predicate), &[left, right]) => {
            compare(context, predicate, relocatable(context, left)?, relocatable(context, right)?).map(Constant::from)
        }
        (Op::Cast(CastOp::IntToPtr | CastOp::PtrToInt), &[inner]) if round_trips(context, ty, inner).is_some() => {
            round_trips(context, ty, inner)
        }
        (Op::Cast(CastOp::ZExt), &[operand]) => {
            let ConstantKind::Expression(cast) = context.constant_kind(operand) else { return None };
            let whole =
                context.constant_type(operand) == context.pointer_int_type(context.constant_type(cast.operands[0]));
            let wider = || super::expression(context, ty, Expression { flags: flags - Flags::NNEG, ..cast.clone() });
            (cast.op == Op::Cast(CastOp::PtrToInt) && whole).then(wider)
        }
        _ if ty.is_int() => Some(context.big_int(reduce(context, op, ty, operands)?.into_number()?)),
        _ => None,
    }
}

/// The integer that `ptrtoint` gets back from `inttoptr`, if that lost nothing.
fn round_trips(context: &Context, ty: Type, inner: Constant) -> Option<Constant> {
    let ConstantKind::Expression(cast) = context.constant_kind(inner) else { return None };
    let lossless = context.bit_size(ty) <= context.bit_size(context.constant_type(inner));
    let original = cast.operands[0];
    (cast.op == Op::Cast(CastOp::IntToPtr) && context.constant_type(original) == ty && lossless).then_some(original)
}

/// An address in or just past a function or variable whose place nothing can change.
struct Inside<'a> {
    global: &'a GlobalData,
    at_end: bool,
}

fn inside<'a>(context: &'a Context, address: &Relocatable) -> Option<Inside<'a>> {
    let global = &context.globals[address.plus?.as_global()?];
    let size = match global.kind {
        GlobalKind::Function(_) => 1,
        GlobalKind::Variable(_) => context.alloc_size(global.ty),
        _ => return None,
    };
    let offset = address.offset.to_u64().filter(|&offset| offset <= size && address.minus.is_none())?;
    let whole = address.offset.width() == context.data_layout().pointer(global.address_space).width;
    let may_be_anywhere =
        global.linkage == Linkage::ExternWeak || global.attachment(AttachmentKind::ABSOLUTE_SYMBOL).is_some();
    (whole && !may_be_anywhere).then_some(Inside { global, at_end: offset == size })
}

fn compare(context: &Context, predicate: IntPredicate, left: Relocatable, right: Relocatable) -> Option<bool> {
    let holds = |left: &Int, right: &Int| Some(left.compare(predicate, right).bit(0));
    let (first, second) = (inside(context, &left), inside(context, &right));
    if (left.plus, left.minus) == (right.plus, right.minus) {
        let ordered = !predicate.is_signed() && first.is_some() && second.is_some();
        let known = predicate.is_equality() || ordered || left.offset == right.offset;
        return holds(&left.offset, &right.offset).filter(|_| known);
    }
    let (zero, one) = (Int::zero(2), Int::new(2, 1));
    let is_null = |address: Relocatable| !predicate.is_signed() && address.into_number().is_some_and(|it| it.is_zero());
    let is_unique = |Inside { global, at_end }: Inside<'_>| {
        !at_end && !global.linkage.is_interposable() && global.unnamed_address != Some(UnnamedAddress::Global)
    };
    match (first, second) {
        (Some(first), None) if first.global.address_space == 0 && is_null(right) => holds(&one, &zero),
        (None, Some(second)) if second.global.address_space == 0 && is_null(left) => holds(&zero, &one),
        (Some(first), Some(second)) if predicate.is_equality() => {
            holds(&zero, &one).filter(|_| is_unique(first) && is_unique(second))
        }
        _ => None,
    }
}
