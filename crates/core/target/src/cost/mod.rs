//! The cost model: what operations cost on a subtarget, and what shape of loop suits it.
//!
//! The model follows the legaliser. A vector is cut into registers, a legal operation costs one instruction, another
//! costs what its shared expansion does, and the rest is scalarised. A target's [`CostTable`] lists the exceptions.
//!
//! Every question has an answer, for any scalar or fixed vector type. Vectors narrower or wider than a register are
//! fine: `<16 x i32>` costs as much as the four `<4 x i32>` that it becomes.

mod arithmetic;
mod cast;
mod fused;
mod instruction;
mod memory;
mod shuffle;

use std::sync::Arc;

use bezoar_ir::{Attributes, Context, FloatKind, Op, Type};

pub use self::fused::Fused;
pub use self::shuffle::ShuffleKind;
use crate::{
    AddressMode, Cost, CostTable, Lanes, LegalOperations, LegalTypes, Operation, Preferences, Subtarget, Target,
};

/// The costs for one function.
#[derive(Clone)]
pub struct CostModel<'a> {
    context: &'a Context,
    /// `None` if its processor is unknown.
    subtarget: Option<Arc<Subtarget>>,
    portable: Portable,
    types: LegalTypes,
    call: Cost,
}

impl<'a> CostModel<'a> {
    /// The model for a function with these attributes. This looks up its subtarget, so keep the result.
    pub fn new(context: &'a Context, target: &Target, function: &Attributes) -> Self {
        let portable = Portable { word: (context.bit_size(Type::PTR) as u32).next_power_of_two().clamp(8, 64) };
        let (subtarget, call) = (target.subtarget(function).ok(), Cost::of(target.description().costs.call as u32));
        let model = Self { context, subtarget, portable, types: portable.legal_types(), call };
        Self { types: model.table().legal_types(), ..model }
    }

    /// The width in bits that vectorised code should keep to, or 0 if there are no vectors.
    pub fn vector_bits(&self) -> u32 {
        let preferred = self.subtarget.as_ref().map_or(0, |subtarget| subtarget.preferred_vector_bits());
        if preferred < self.types.vector { 0 } else { preferred.min(self.types.widest_vector) }
    }

    /// The widths of the registers, and the floats that they hold.
    pub fn legal_types(&self) -> LegalTypes {
        self.types
    }

    pub fn preferences(&self) -> Preferences {
        self.table().preferences()
    }

    /// Whether vectors of `lane` are held in vector registers.
    pub fn is_lane_type(&self, lane: Type) -> bool {
        let bits = || self.context.bit_size(lane) as u32;
        let is_scalar = lane.is_int() || lane.is_pointer() || self.has_float(lane);
        is_scalar && bits().is_power_of_two() && (8..=self.types.vector / 2).contains(&bits())
    }

    /// How many registers a value of type `ty` takes. A mask counts as a vector of bytes.
    pub fn registers(&self, ty: Type) -> u32 {
        let lanes = self.lanes(ty);
        self.split(lanes).map_or_else(|| lanes.count * self.words(lanes), |(_, registers)| registers)
    }

    /// Whether one instruction can access a value of type `ty` at such an address.
    pub fn is_legal_address(&self, mode: AddressMode, ty: Type) -> bool {
        self.table().is_legal_address(mode, self.lanes(ty))
    }

    /// Whether `op`, which is a binary operation or a comparison of integers, takes `value` without a register.
    pub fn is_legal_immediate(&self, op: Op, value: i64) -> bool {
        self.table().is_legal_immediate(op, value)
    }

    fn table(&self) -> &dyn LegalOperations {
        self.subtarget.as_ref().and_then(|subtarget| subtarget.legal_operations().ok()).unwrap_or(&self.portable)
    }

    fn has_float(&self, ty: Type) -> bool {
        ty.float_kind().is_some_and(|kind| self.types.floats.contains(&kind))
    }

    fn lanes(&self, ty: Type) -> Lanes {
        let (lane, count) = self.context.as_vector(ty).map_or((ty, 1), |vector| (vector.element, vector.lanes));
        let is_number = lane.is_int() || lane.is_float() || lane.is_pointer();
        Lanes { lane, width: if is_number { self.context.bit_size(lane) as u32 } else { self.types.word }, count }
    }

    fn type_of(&self, lanes: Lanes) -> Type {
        if lanes.count == 1 { lanes.lane } else { self.context.vector_type(lanes.lane, lanes.count) }
    }

    /// The registers that one lane takes as a scalar.
    fn words(&self, lanes: Lanes) -> u32 {
        if self.has_float(lanes.lane) { 1 } else { lanes.width.div_ceil(self.types.word) }
    }

    /// The register that holds some of a vector, and how many it takes. `None` for a scalar, or if it is scalarised.
    fn split(&self, lanes: Lanes) -> Option<(Lanes, u32)> {
        let lanes = if lanes.lane == Type::I1 { lanes.of_integers(8) } else { lanes };
        if lanes.count == 1 || !self.is_lane_type(lanes.lane) {
            return None;
        }
        let LegalTypes { vector, widest_vector, .. } = self.types;
        let count = lanes.count.clamp(vector / lanes.width, widest_vector / lanes.width).next_power_of_two();
        Some((lanes.with_count(count), lanes.count.div_ceil(count)))
    }

    /// How many registers a vector of a lane type takes.
    fn parts(&self, lanes: Lanes) -> u32 {
        self.split(lanes).map_or(lanes.count, |(_, registers)| registers)
    }
}

/// Stands in for a subtarget that there is no code generator for. It has every scalar operation, and no vectors.
#[derive(Clone, Copy)]
struct Portable {
    word: u32,
}

impl CostTable for Portable {}

impl LegalOperations for Portable {
    fn legal_types(&self) -> LegalTypes {
        LegalTypes { word: self.word, floats: &[FloatKind::Double, FloatKind::Float], vector: 0, widest_vector: 0 }
    }

    fn supports(&self, _: &Context, _: &Operation<'_>) -> bool {
        true
    }
}
