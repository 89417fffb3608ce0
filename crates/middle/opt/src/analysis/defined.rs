//! Proves that a value is well defined, that is, neither undef nor poison, by a bounded search through its operands.

use bezoar_ir::{
    AttachmentKind, AttributeKind, Attributes, BinaryOp, CastOp, Constant, ConstantKind, Flags, Inst, Intrinsic, Op,
    Value, ValueKind,
};

use smallvec::SmallVec;

use super::FunctionRef;

/// How many instructions and constants one query may look at.
const MAX_VISITS: u32 = 32;

/// Whether no part of a value is ever undef or poison.
pub fn is_defined(function: FunctionRef<'_>, value: Value) -> bool {
    Search::new(function, Allowed::Nothing).value(value)
}

/// Whether no part of a value is ever poison. It may be undef.
pub fn cannot_be_poison(function: FunctionRef<'_>, value: Value) -> bool {
    Search::new(function, Allowed::Undef).value(value)
}

/// Whether all uses of a value see the same one. It may be poison.
pub fn cannot_be_undef(function: FunctionRef<'_>, value: Value) -> bool {
    Search::new(function, Allowed::Poison).value(value)
}

/// Whether an instruction can give undef or poison although none of its operands is.
pub fn may_create_poison(function: FunctionRef<'_>, inst: Inst) -> bool {
    let FunctionRef { context, body, .. } = function;
    if body[inst].flags.intersects(!Flags::FAST | Flags::NNAN | Flags::NINF) {
        return true;
    }
    let operands = body.operands(inst);
    let is_below = |value: Value, limit: u64| context.as_u64(value).is_some_and(|value| value < limit);
    let is_lane = |index: Value| is_below(index, context.element_count(function.type_of(operands[0])));
    match body.op(inst) {
        Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) => {
            !body[inst].ty.int_width().is_some_and(|width| is_below(operands[1], width.into()))
        }
        Op::Cast(op) => matches!(op, CastOp::FpToSi | CastOp::FpToUi | CastOp::AddrSpaceCast),
        Op::ExtractElement => !is_lane(operands[1]),
        Op::InsertElement => !is_lane(operands[2]),
        Op::Binary(_) | Op::FNeg | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Phi | Op::Freeze => false,
        Op::ExtractValue | Op::InsertValue | Op::GetElementPtr { .. } => false,
        Op::Call(site, _) => {
            let has_promises = context.call_site_data(site).attributes != bezoar_ir::AttributeList::EMPTY;
            has_promises || !body.attachments(inst).is_empty() || !is_total_intrinsic(function, inst)
        }
        _ => true,
    }
}

fn is_total_intrinsic(function: FunctionRef<'_>, inst: Inst) -> bool {
    use Intrinsic::*;
    match function.intrinsic(inst) {
        Some(Abs | Ctlz | Cttz) => function.context.is_zero(function.body.operands(inst)[2]),
        Some(Smax | Smin | Umax | Umin | Bswap | Bitreverse | Ctpop | Fshl | Fshr | Scmp | Ucmp) => true,
        Some(SaddSat | SsubSat | UaddSat | UsubSat) => true,
        Some(SaddWithOverflow | SsubWithOverflow | SmulWithOverflow) => true,
        Some(UaddWithOverflow | UsubWithOverflow | UmulWithOverflow) => true,
        _ => false,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Allowed {
    Nothing,
    Undef,
    Poison,
}

struct Search<'a> {
    function: FunctionRef<'a>,
    allowed: Allowed,
    /// One that is met again is well defined by induction, or else the search fails elsewhere.
    visited: SmallVec<[Inst; MAX_VISITS as usize]>,
    visits_left: u32,
}

impl<'a> Search<'a> {
    fn new(function: FunctionRef<'a>, allowed: Allowed) -> Self {
        Self { function, allowed, visited: SmallVec::new(), visits_left: MAX_VISITS }
    }

    fn value(&mut self, value: Value) -> bool {
        let is_visited = value.as_inst().is_some_and(|inst| self.visited.contains(&inst));
        if is_visited || value.as_block().is_some() || self.function.context.as_i64(value).is_some() {
            return true;
        }
        let Some(left) = self.visits_left.checked_sub(1) else { return false };
        self.visits_left = left;
        match value.kind() {
            ValueKind::Inst(inst) => self.inst(inst),
            ValueKind::Parameter(index) => promises_definedness(self.function.parameter_attributes(index)),
            ValueKind::Constant(constant) => self.constant(constant),
            ValueKind::Block(_) | ValueKind::Metadata(_) => true,
        }
    }

    fn inst(&mut self, inst: Inst) -> bool {
        let function = self.function;
        let is_promised = match function.body.op(inst) {
            Op::Freeze | Op::Alloca { .. } => true,
            Op::Load(_) => function.body.attachment(inst, AttachmentKind::NOUNDEF).is_some(),
            _ => function
                .call(inst)
                .is_some_and(|call| function.result_attributes(&call).into_iter().any(promises_definedness)),
        };
        self.visited.push(inst);
        let is_exact =
            matches!(function.body.op(inst), Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::GetElementPtr { .. });
        let is_harmless = || (is_exact && self.allowed == Allowed::Poison) || !may_create_poison(function, inst);
        is_promised || is_harmless() && function.body.operands(inst).iter().all(|&operand| self.value(operand))
    }

    fn constant(&mut self, constant: Constant) -> bool {
        match self.function.context.constant_kind(constant) {
            ConstantKind::Undef => self.allowed == Allowed::Undef,
            ConstantKind::Poison => self.allowed == Allowed::Poison,
            ConstantKind::PointerAuthentication(_) => false,
            ConstantKind::Splat(lane) => self.value(lane.into()),
            ConstantKind::Aggregate(elements) => elements.iter().all(|&element| self.value(element.into())),
            ConstantKind::Expression(expression) => {
                let is_total = match expression.op {
                    Op::Cast(op) => op != CastOp::AddrSpaceCast,
                    op => matches!(op, Op::Binary(_) | Op::GetElementPtr { .. }),
                };
                is_total
                    && expression.flags.is_empty()
                    && expression.in_range.is_none()
                    && expression.operands.iter().all(|&operand| self.value(operand.into()))
            }
            _ => true,
        }
    }
}

fn promises_definedness(attributes: &Attributes) -> bool {
    use AttributeKind::*;
    [NoUndef, Dereferenceable, DereferenceableOrNull].into_iter().any(|kind| attributes.has(kind))
}
