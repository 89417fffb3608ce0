//! Operands, constants and inputs, and undef, which is picked anew at each use.

use bezoar_ir::{Constant, ConstantKind, Context, Id, Int, Type, TypeKind, Value, ValueKind};
use bezoar_semantics::{Bits, Domain, Lane, PoisonReason, lane_count};

use super::objects::BLOCK_WIDTH;
use super::{Mode, Observed, Pointer, Run, Scalar, Scalars, unsupported};
use crate::term::{Kind, Nature, Result, Term, cone, substitute};

/// The most scalars in one value, and the widest integer.
pub const MAX_LANES: u64 = 1 << 10;
const MAX_WIDTH: u32 = 1 << 13;

/// Where an unknown value comes from.
#[derive(Clone, Copy)]
pub enum Input {
    Argument(usize),
    Result,
    Exception,
    Phi(usize),
    /// A phi of the target's that the source has none for.
    OwnPhi(usize),
}

pub fn scalar_types(context: &Context, ty: Type) -> Result<Vec<Type>> {
    let layout = |space| context.data_layout().pointer(space);
    match context.type_kind(ty) {
        _ if lane_count(context, ty) > MAX_LANES => {
            unsupported(format_args!("a value of more than {MAX_LANES} scalars"))
        }
        TypeKind::Void | TypeKind::Metadata => Ok(Vec::new()),
        TypeKind::Int(..=MAX_WIDTH) | TypeKind::Float(_) => Ok(vec![ty]),
        TypeKind::Pointer(0) if layout(0).index_width == layout(0).width => Ok(vec![ty]),
        TypeKind::Array { .. }
        | TypeKind::Struct(_)
        | TypeKind::Vector(bezoar_ir::VectorType { scalable: false, .. }) => {
            let members =
                (0..context.element_count(ty).min(MAX_LANES)).filter_map(|index| context.element_type(ty, index));
            Ok(members.map(|member| scalar_types(context, member)).collect::<Result<Vec<_>>>()?.concat())
        }
        _ => unsupported(format_args!("the type `{}`", context.display_type(ty))),
    }
}

impl<'t> Run<'t> {
    fn slot(&self, value: Value) -> usize {
        value
            .as_parameter()
            .map_or_else(|| self.body.parameters.len() + value.as_inst().map_or(0, Id::index), |index| index as usize)
    }

    pub fn define(&mut self, value: Value, lanes: Scalars<'t>) {
        let slot = self.slot(value);
        self.values[slot] = Some((lanes, false));
    }

    /// The value of a parameter or an instruction, which does not count as a use.
    pub fn peek(&self, value: Value) -> Option<&Scalars<'t>> {
        self.values[self.slot(value)].as_ref().map(|(lanes, _)| lanes)
    }

    pub fn operand(&mut self, value: Value) -> Result<Scalars<'t>> {
        let slot = match value.kind() {
            ValueKind::Constant(constant) => return self.constant(constant),
            ValueKind::Block(_) | ValueKind::Metadata(_) => return Ok(Scalars::new()),
            _ => self.slot(value),
        };
        // What was never defined is used only where no execution gets.
        let Some((lanes, is_used)) = &mut self.values[slot] else {
            return self.constant(self.context.poison(self.body.type_of(self.context, value)));
        };
        let (lanes, was_used) = (lanes.clone(), std::mem::replace(is_used, true));
        Ok(if was_used { self.repicked_lanes(Nature::Undef, &lanes) } else { lanes })
    }

    /// A scalar that must be neither undef nor poison.
    pub fn defined_operand(&mut self, value: Value) -> Result<Term<'t>> {
        let lanes = self.operand(value)?;
        Ok(self.require_defined(&lanes[0], self.store.truth(true)).bits)
    }

    /// Only with `condition` is it undefined for the lane to be undef or poison.
    pub fn require_defined(&mut self, lane: &Scalar<'t>, condition: Term<'t>) -> Scalar<'t> {
        let (mut bits, mut is_wrong) = (lane.bits, self.store.truth(false));
        while let Some([is_undef, _, rest]) = bits
            .parts(Kind::Select)
            .filter(|[first, second, _]| !first.has_undef && second.has_undef && second.as_choice().is_some())
        {
            (bits, is_wrong) = (rest, is_wrong | is_undef);
        }
        let [first, second] = [(); 2].map(|()| self.repicked(Nature::Reading, &[bits, lane.poison]));
        self.undefined_if(condition & (is_wrong | first[1] | first[0].differs(&second[0])));
        Lane::clean(&self.domain, first[0])
    }

    /// The terms, with a new choice of this nature for each undef in them.
    pub fn repicked(&self, nature: Nature, terms: &[Term<'t>]) -> Vec<Term<'t>> {
        let parts = cone(terms.iter().copied(), |term| term.has_undef);
        let repick =
            substitute(&parts, |term| term.as_choice().map(|_| self.domain.begin(nature, term.id).choose(term.width)));
        terms.iter().map(|&term| repick.of(term)).collect()
    }

    pub fn repicked_lanes(&self, nature: Nature, lanes: &Scalars<'t>) -> Scalars<'t> {
        if lanes.iter().all(|lane| !lane.bits.has_undef && !lane.poison.has_undef) {
            return lanes.clone();
        }
        let terms = self.repicked(nature, &lanes.iter().flat_map(|lane| [lane.bits, lane.poison]).collect::<Vec<_>>());
        terms.as_chunks().0.iter().map(|&[bits, poison]| Lane { bits, poison }).collect()
    }

    pub fn observe(&self, ty: Type, lanes: &Scalars<'t>) -> Result<Observed<'t>> {
        Ok(Observed {
            types: scalar_types(self.context, ty)?,
            lanes: lanes.to_vec(),
            again: (1..Observed::readings(lanes).unwrap_or(2))
                .flat_map(|_| self.repicked_lanes(Nature::Undef, lanes))
                .collect(),
        })
    }

    /// For a counterexample to show.
    pub fn shown(&self, ty: Type, lanes: &Scalars<'t>) -> Option<Observed<'t>> {
        let types = (self.world.mode != Mode::Paired).then(|| scalar_types(self.context, ty))?.ok()?;
        Some(Observed { types, lanes: lanes.to_vec(), again: Vec::new() })
    }

    pub fn width_of(&self, scalar: Type) -> u32 {
        self.context.bit_size(scalar) as u32 + if scalar.is_pointer() { BLOCK_WIDTH } else { 0 }
    }

    /// The pointers in a value, each with whether it is not poison.
    pub fn pointers_in(&self, ty: Type, lanes: &Scalars<'t>) -> Result<Vec<(Pointer<'t>, Term<'t>)>> {
        let pointers = scalar_types(self.context, ty)?.into_iter().zip(lanes).filter(|(ty, _)| ty.is_pointer());
        Ok(pointers
            .map(|(_, lane)| {
                (
                    Pointer::of(self.repicked(Nature::Reading, &[lane.bits])[0]),
                    !self.repicked(Nature::Reading, &[lane.poison])[0],
                )
            })
            .collect())
    }

    /// An unknown function of `operands`, with whether each lane is undef.
    pub fn input(
        &self,
        input: Input,
        ty: Type,
        operands: &[Term<'t>],
        may_be_undef: bool,
    ) -> Result<(Scalars<'t>, Vec<Term<'t>>)> {
        let (kind, index) = match input {
            Input::Argument(index) => (0, index),
            Input::Result => (1, 0),
            Input::Exception => (2, 0),
            Input::Phi(index) => (3, index),
            Input::OwnPhi(index) => (4, index),
        };
        let reachable = match input {
            Input::Phi(_) | Input::OwnPhi(_) => {
                let shown = self.locals.iter().filter(|local| !local.is_private());
                shown.map(|local| (local.block, self.store.truth(true))).collect()
            }
            _ => self.captured_locals(),
        };
        let lane = |(lane, scalar): (usize, Type)| {
            let number = (8 * (index * MAX_LANES as usize + lane) + kind) as u32;
            let unknown = |name, width| self.store.unknown(name, number, width, operands);
            let mut bits = unknown("input", self.context.bit_size(scalar) as u32);
            if scalar.is_pointer() {
                bits = super::memory::foreign_block(unknown("block", BLOCK_WIDTH), &reachable).concat(&bits);
            }
            let is_undef = if may_be_undef { unknown("is undef", 1) } else { bits.truth(false) };
            if may_be_undef {
                bits = is_undef.pick(self.domain.begin(Nature::Undef, (number, operands)).choose(bits.width), bits);
            }
            (Lane { bits, poison: unknown("is poison", 1) }, is_undef)
        };
        Ok(scalar_types(self.context, ty)?.into_iter().enumerate().map(lane).unzip())
    }

    pub fn constant(&mut self, constant: Constant) -> Result<Scalars<'t>> {
        let (context, ty) = (self.context, self.context.constant_type(constant));
        let (types, clean) =
            (scalar_types(context, ty)?, |run: &Self, bits| Scalars::from_elem(Lane::clean(&run.domain, bits), 1));
        let widths: Vec<u32> = types.iter().map(|&scalar| self.width_of(scalar)).collect();
        Ok(match context.constant_kind(constant) {
            ConstantKind::Int(int) => clean(self, self.store.constant(int)),
            ConstantKind::Float(bits) => clean(self, self.store.constant(Int::new(widths[0], bits))),
            ConstantKind::Zero => widths.iter().flat_map(|&width| clean(self, self.store.number(width, 0))).collect(),
            ConstantKind::Undef => widths
                .iter()
                .flat_map(|&width| clean(self, self.domain.begin(Nature::Undef, width).choose(width)))
                .collect(),
            ConstantKind::Poison => {
                widths.iter().map(|&width| Lane::poison(&self.domain, width, PoisonReason::Constant)).collect()
            }
            ConstantKind::Global(global) => {
                let pointer = self.global(global)?;
                clean(self, pointer.bits())
            }
            ConstantKind::Aggregate(_) | ConstantKind::Bytes(_) | ConstantKind::Splat(_) => {
                let members =
                    (0..context.element_count(ty).min(MAX_LANES)).filter_map(|index| context.element(constant, index));
                members.map(|member| self.constant(member)).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
            }
            ConstantKind::Expression(expression) => {
                if expression.in_range.is_some() {
                    self.doubt("`inrange` is not modelled");
                    let range = super::claims::hash_of(format!("{:?}", expression.in_range));
                    self.claim(range, self.store.truth(true), "`inrange`");
                }
                self.compute(
                    expression.op,
                    expression.flags,
                    ty,
                    &expression.operands.iter().map(|&operand| operand.into()).collect::<Vec<_>>(),
                )?
            }
            _ => return unsupported("a constant that names code"),
        })
    }
}
