//! Expands vector operations: split into legal registers if possible, by a short formula, or else scalarised.

mod lanes;
mod masked;
mod masks;
mod rearrange;
mod reduce;
mod resize;

use bezoar_ir::Value;
use smallvec::{SmallVec, smallvec};

pub use self::lanes::mask_index;
use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(crate) fn vector(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        let ty = operation.ty;
        match operation.action {
            Action::Op(Op::ExtractElement) => self.extract_element(self.operands(operation)),
            Action::Op(Op::InsertElement) => self.insert_element(self.operands(operation)),
            Action::Op(Op::ShuffleVector) => Some(self.shuffle_vector(ty, self.operands(operation))),
            Action::Intrinsic(intrinsic) if !is_lanewise(intrinsic) => {
                let operands = self.all_operands(operation);
                (self.reduction(intrinsic, &operands).or_else(|| self.masked(intrinsic, &operands)))
                    .or_else(|| self.rearranged(intrinsic, ty, &operands))
            }
            Action::Op(Op::VaArg) => None,
            _ => {
                (self.on_masks(operation).or_else(|| self.by_registers(operation)).or_else(|| self.resized(operation)))
                    .or_else(|| self.vector_formula(operation))
                    .or_else(|| Some(self.by_lanes(operation)))
            }
        }
    }

    /// The registers of a vector that is held in them.
    pub(crate) fn registers(&'e self, vector: Term<'e>) -> Terms<'e> {
        if vector.shape() == Shape::Legal { smallvec![vector] } else { self.parts(vector) }
    }

    pub(crate) fn join_registers(&'e self, ty: Type, registers: &[Term<'e>]) -> Term<'e> {
        if self.legality.is_legal(ty) { registers[0] } else { self.whole(ty, registers) }
    }

    /// Spare lanes are computed too, so this takes only what the target does to a whole register at once.
    fn by_registers(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        let Shape::Registers(register) = self.legality.shape(operation.ty) else { return None };
        let lanes = self.context().element_count(register);
        let split = |operand: Term<'e>| match operand.shape() {
            Shape::Registers(own) if self.context().element_count(own) == lanes => Some(self.parts(operand)),
            _ => (!operand.ty.is_composite()).then(|| smallvec![operand]),
        };
        let operands: Vec<Terms> = self.all_operands(operation).into_iter().map(split).collect::<Option<_>>()?;
        let part = |index: usize| {
            let values: SmallVec<[Value; 4]> =
                operands.iter().map(|parts| parts[index.min(parts.len() - 1)].value).collect();
            let part = operation.with_operands(self.context(), &self.body(), register, &values);
            self.natively(&part)
        };
        Some(self.whole(operation.ty, &(0..operands[0].len()).map(part).collect::<Option<Terms>>()?))
    }

    fn vector_formula(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        let lane = self.context().lane_type(self.legality.register_type(operation.input)?);
        match operation.action {
            Action::Op(Op::Binary(op)) if op.is_division() => {
                let [left, right] = self.operands(operation);
                self.division_by_constant(op, operation.flags, left, right)
            }
            Action::Intrinsic(Intrinsic::UmulHigh | Intrinsic::SmulHigh) if lane == self.legality.word() => None,
            _ if lane.is_int() => self.integer_formula(operation),
            _ => self.float_formula(operation),
        }
    }

    fn by_lanes(&'e self, operation: &Operation<'_>) -> Term<'e> {
        let (context, ty) = (self.context(), operation.ty);
        let fields = context.as_struct(ty).map(|result| result.fields());
        let lane_type = fields.map_or(context.lane_type(ty), |fields| {
            context.struct_type(&fields.iter().map(|&field| context.lane_type(field)).collect::<Vec<_>>(), false)
        });
        let split =
            |operand: Term<'e>| if operand.ty.is_composite() { self.lanes(operand) } else { smallvec![operand] };
        let operands: Vec<Terms> = self.all_operands(operation).into_iter().map(split).collect();
        let lane = |index: usize| {
            self.redo(
                operation,
                lane_type,
                &operands.iter().map(|lanes| lanes[index.min(lanes.len() - 1)]).collect::<Terms>(),
            )
        };
        let lanes: Terms = (0..operands[0].len()).map(lane).collect();
        let Some(fields) = fields else { return self.vector_of(ty, &lanes) };
        let field = |(index, &ty)| self.vector_of(ty, &lanes.iter().map(|lane| lane.field(index)).collect::<Terms>());
        self.whole(ty, &(0..).zip(fields).map(field).collect::<Terms>())
    }
}

/// Whether each lane of the result depends on that lane of the arguments alone.
fn is_lanewise(intrinsic: Intrinsic) -> bool {
    const OTHERS: [&str; 10] = [
        "vector.",
        "masked.",
        "matrix.",
        "vp.",
        "stepvector",
        "get.",
        "loop.",
        "experimental.v",
        "experimental.cttz",
        "experimental.gc",
    ];
    !OTHERS.iter().any(|prefix| intrinsic.name()["llvm.".len()..].starts_with(prefix))
}
