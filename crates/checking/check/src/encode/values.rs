//! Operands, constants and inputs.

use bezoar_ir::{Constant, ConstantKind, Context, Id, Int, Type, TypeKind, Value, ValueKind};
use bezoar_semantics::{Bits, Lane, PoisonReason, lane_count};

use super::groups::Part;
use super::objects::BLOCK_WIDTH;
use super::{Inputs, Mode, Observed, Pointer, Run, Scalars, unsupported};
use crate::fingerprint::hash_of;
use crate::term::{Result, Term};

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
        Ok(if was_used { self.reused_lanes(&lanes) } else { lanes })
    }

    /// A scalar that must be neither undef nor poison.
    pub fn defined_operand(&mut self, value: Value) -> Result<Term<'t>> {
        let lanes = self.operand(value)?;
        Ok(self.require_defined(&lanes[0], self.store.truth(true)).bits)
    }

    pub fn observe(&self, ty: Type, lanes: &Scalars<'t>) -> Result<Observed<'t>> {
        let readings = if self.world.mode == Mode::Paired { 1 } else { Observed::readings(lanes).unwrap_or(2) };
        Ok(Observed {
            types: scalar_types(self.context, ty)?,
            lanes: lanes.to_vec(),
            again: (1..readings).flat_map(|_| self.reused_lanes(lanes)).collect(),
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
        Ok(pointers.map(|(_, lane)| (Pointer::of(self.settle(lane.bits)), !self.settle(lane.poison))).collect())
    }

    /// An unknown function of `operands`, with the bits of each lane that are undef.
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
        let part = Part { owner: hash_of((kind, index, operands)), address: None };
        let is_any_set = may_be_undef && self.world.mode == Mode::Exact(Inputs::AnySet);
        let member = if is_any_set { Some(self.member_index(part.owner)) } else { None };
        let lane = |(lane, scalar): (usize, Type)| {
            let number = (8 * (index * MAX_LANES as usize + lane) + kind) as u32;
            let unknown = |name, width| self.store.unknown(name, number, width, operands);
            let plain = unknown("input", self.context.bit_size(scalar) as u32);
            let (mut bits, undef) = match member {
                Some(index) => (self.member(plain, index), plain.number(0)),
                None if may_be_undef => self.loosened(plain, part),
                None => (plain, plain.number(0)),
            };
            if scalar.is_pointer() {
                bits = super::memory::foreign_block(unknown("block", BLOCK_WIDTH), &reachable).concat(&bits);
            }
            self.world.takes_undef.update(|it| it || may_be_undef);
            (Lane { bits, poison: unknown("is poison", 1) }, undef)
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
            ConstantKind::Undef => {
                widths.iter().enumerate().flat_map(|(lane, &width)| clean(self, self.undef(lane, width))).collect()
            }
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
                let mut lanes = Scalars::new();
                for member in members {
                    let own = self.constant(member)?;
                    // Each undef member picks for itself.
                    let is_undef = own.iter().any(|lane| lane.bits.has_undef);
                    lanes.extend(if is_undef { self.renamed(&own, lanes.len()) } else { own });
                }
                lanes
            }
            ConstantKind::Expression(expression) => {
                if expression.in_range.is_some() {
                    self.doubt("`inrange` is not modelled");
                    self.claim(self.survey.prints.constant(constant), &[], "`inrange`");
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
