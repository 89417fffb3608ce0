//! Encodes operands, constants and inputs.

use bezoar_ir::{Constant, ConstantKind, Id, Int, Type, Value, ValueKind};
use bezoar_semantics::{Bits, Lane, PoisonReason};

use super::Encoder;
use super::groups::Part;
use crate::analysis::{MAX_LANES, scalar_types};
use crate::fingerprint::hash_of;
use crate::model::{BLOCK_WIDTH, Inputs, Mode, ObservedValue, Pointer, Scalars, foreign_block};
use crate::stop::{Result, unsupported};
use crate::term::Term;

/// Where an input comes from.
#[derive(Clone, Copy)]
pub enum Input {
    Argument(usize),
    Result,
    Exception,
    Phi(usize),
    /// A phi of the target's that the source has none for.
    OwnPhi(usize),
}

impl<'t> Encoder<'t> {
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
        let lanes = lanes.clone();
        let was_used = std::mem::replace(is_used, true);
        Ok(if was_used { self.reused_lanes(&lanes) } else { lanes })
    }

    /// A scalar that must be neither undef nor poison.
    pub fn defined_operand(&mut self, value: Value) -> Result<Term<'t>> {
        let lanes = self.operand(value)?;
        Ok(self.require_defined(&lanes[0], self.pool.truth(true)).bits)
    }

    pub fn observe(&self, ty: Type, lanes: &Scalars<'t>) -> Result<ObservedValue<'t>> {
        let readings =
            if self.environment.mode == Mode::Lockstep { 1 } else { ObservedValue::readings(lanes).unwrap_or(2) };
        Ok(ObservedValue {
            types: scalar_types(self.context, ty)?,
            lanes: lanes.to_vec(),
            again: (1..readings).flat_map(|_| self.reused_lanes(lanes)).collect(),
        })
    }

    /// For a counterexample to show.
    pub fn shown(&self, ty: Type, lanes: &Scalars<'t>) -> Option<ObservedValue<'t>> {
        if self.environment.mode == Mode::Lockstep {
            return None;
        }
        let types = scalar_types(self.context, ty).ok()?;
        Some(ObservedValue { types, lanes: lanes.to_vec(), again: Vec::new() })
    }

    pub fn width_of(&self, scalar: Type) -> u32 {
        self.context.bit_size(scalar) as u32 + if scalar.is_pointer() { BLOCK_WIDTH } else { 0 }
    }

    /// The pointers in a value, each with whether it is not poison.
    pub fn pointers_in(&self, ty: Type, lanes: &Scalars<'t>) -> Result<Vec<(Pointer<'t>, Term<'t>)>> {
        let pointers = scalar_types(self.context, ty)?.into_iter().zip(lanes).filter(|(ty, _)| ty.is_pointer());
        Ok(pointers
            .map(|(_, lane)| (Pointer::of(self.representative(lane.bits)), !self.representative(lane.poison)))
            .collect())
    }

    /// An uninterpreted function of `operands`, with the bits of each lane that are undef.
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
                shown.map(|local| (local.block, self.pool.truth(true))).collect()
            }
            _ => self.captured_locals(),
        };
        let part = Part { owner: hash_of((kind, index, operands)), address: None };
        let is_any_set = may_be_undef && self.environment.mode == Mode::Exact(Inputs::AnySet);
        let member = if is_any_set { Some(self.member_index(part.owner)) } else { None };
        let lane = |(lane, scalar): (usize, Type)| {
            let number = (8 * (index * MAX_LANES as usize + lane) + kind) as u32;
            let unknown = |name, width| self.pool.uninterpreted(name, number, width, operands);
            let plain = unknown("input", self.context.bit_size(scalar) as u32);
            let (mut bits, undef) = match member {
                Some(index) => (self.member(plain, index), plain.number(0)),
                None if may_be_undef => self.undef_input(plain, part),
                None => (plain, plain.number(0)),
            };
            if scalar.is_pointer() {
                bits = foreign_block(unknown("block", BLOCK_WIDTH), &reachable).concat(&bits);
            }
            self.environment.takes_undef.update(|it| it || may_be_undef);
            (Lane { bits, poison: unknown("is poison", 1) }, undef)
        };
        Ok(scalar_types(self.context, ty)?.into_iter().enumerate().map(lane).unzip())
    }

    pub fn constant(&mut self, constant: Constant) -> Result<Scalars<'t>> {
        let context = self.context;
        let ty = self.context.constant_type(constant);
        let types = scalar_types(context, ty)?;
        let clean = |run: &Self, bits| Scalars::from_elem(Lane::clean(&run.domain, bits), 1);
        let widths: Vec<u32> = types.iter().map(|&scalar| self.width_of(scalar)).collect();
        Ok(match context.constant_kind(constant) {
            _ if types.is_empty() => Scalars::new(),
            ConstantKind::Int(int) => clean(self, self.pool.constant(int)),
            ConstantKind::Float(bits) => clean(self, self.pool.constant(Int::new(widths[0], bits))),
            ConstantKind::Zero => widths.iter().flat_map(|&width| clean(self, self.pool.number(width, 0))).collect(),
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
                    self.overapproximate("`inrange` is not modelled");
                    self.claim(self.info.fingerprints.constant(constant), &[], "`inrange`");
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
