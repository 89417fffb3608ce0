//! Moves one value to or from its location. Arguments and results travel alike.

use bezoar_ir::{Align, AttributeKind, Attributes, Type, Value};
use smallvec::SmallVec;

use super::assignment::{Argument, Location};
use super::convention::CallingConvention;
use super::hooks::CallLowering;
use super::state::{Area, Bindings, Transfer};
use crate::frame::SlotKind;
use crate::machine::{Constraint, Operand, Virtual};
use crate::registers::Physical;
use crate::select::Selection;

/// A register with `value` in the form that another function expects.
#[inline]
pub(super) fn extended<'a, S: CallLowering<'a>>(selector: &mut S, value: Value, attributes: &Attributes) -> Virtual {
    let is_signed = attributes.has(AttributeKind::SignExt);
    if is_signed || attributes.has(AttributeKind::ZeroExt) {
        selector.extend_argument(value, is_signed)
    } else {
        selector.register(value)
    }
}

/// Whether a value arrives with garbage where selection expects none: an `i1` has to be 0 or 1.
#[inline]
pub(super) fn needs_mask(piece: Argument<'_>) -> bool {
    piece.ty == Type::I1 && !piece.attributes.has(AttributeKind::ZeroExt)
}

impl Transfer {
    #[inline]
    pub fn new(convention: &'static CallingConvention, area: Area) -> Self {
        Self { convention, area, bindings: Bindings::new() }
    }

    /// Stores what goes on the stack, and binds the rest to its registers.
    #[inline]
    pub fn send<'a, S: CallLowering<'a>>(&mut self, selector: &mut S, value: Virtual, ty: Type, location: Location) {
        match location {
            Location::Register(register) => self.bindings.push((value, register)),
            Location::Stack(offset) => selector.store_argument(value, ty, self.area.at(offset)),
            Location::UpperHalf(register) => {
                let binding = self.bindings.iter_mut().find(|binding| binding.1 == register);
                let (both, _) = binding.expect("a lower half is assigned before its upper half");
                *both = selector.pack_floats(*both, value);
            }
            Location::Words(start) => {
                for (word, offset) in selector.float_to_words(value, ty).into_iter().zip(self.word_offsets(start, ty)) {
                    match self.convention.register_at(offset) {
                        Some(register) => self.bindings.push((word, register)),
                        None => selector.store_argument(word, self.convention.word_type(), self.area.at(offset)),
                    }
                }
            }
            Location::InOut(register) => {
                let pointee = selector.load_argument(Type::PTR, Area::Register(value).at(0));
                self.bindings.push((pointee, register));
            }
            Location::RegisterStack => selector.push_register_stack(value, ty),
            Location::ByValue { .. } => unreachable!("the caller copies the object without loading its address"),
        }
    }

    /// Makes the next instruction define the registers of a location.
    #[inline]
    pub fn define<P>(&mut self, selection: &mut Selection<'_, P>, ty: Type, location: Location) {
        match location {
            Location::Register(register) | Location::UpperHalf(register) | Location::InOut(register) => {
                self.define_register(selection, register);
            }
            Location::Words(start) => {
                let convention = self.convention;
                for register in self.word_offsets(start, ty).filter_map(|offset| convention.register_at(offset)) {
                    self.define_register(selection, register);
                }
            }
            Location::Stack(_) | Location::ByValue { .. } | Location::RegisterStack => {}
        }
    }

    /// Makes the next instruction define `register`, unless it does so already.
    #[inline]
    pub fn define_register<P>(&mut self, selection: &mut Selection<'_, P>, register: Physical) -> Virtual {
        if let Some(value) = self.bound(register) {
            return value;
        }
        let value = selection.temporary(register.class());
        selection.operand(Operand::write(value, Constraint::Fixed(register)));
        self.bindings.push((value, register));
        value
    }

    /// The reverse of [`Self::send`], after the instruction that has [defined](Self::define) the location.
    #[inline]
    pub fn receive<'a, S: CallLowering<'a>>(
        &self,
        selector: &mut S,
        piece: Argument<'_>,
        location: Location,
    ) -> Virtual {
        let value = match location {
            Location::Register(register) => self.value_in(register),
            Location::Stack(offset) => selector.load_argument(piece.ty, self.area.at(offset)),
            Location::UpperHalf(register) => selector.upper_float(self.value_in(register)),
            Location::Words(start) => {
                let word = |offset| match self.convention.register_at(offset) {
                    Some(register) => self.value_in(register),
                    None => selector.load_argument(self.convention.word_type(), self.area.at(offset)),
                };
                let words: SmallVec<[Virtual; 2]> = self.word_offsets(start, piece.ty).map(word).collect();
                selector.words_to_float(&words)
            }
            Location::InOut(register) => {
                let size = self.convention.word_size;
                let slot = selector.function.frame.new_slot(size, Align::at_least(size), SlotKind::Variable);
                selector.store_argument(self.value_in(register), Type::PTR, Area::Slot(slot).at(0));
                selector.slot_address(slot)
            }
            Location::RegisterStack => selector.pop_register_stack(piece.ty),
            Location::ByValue { offset, size } => {
                selector.receive_by_value(self.area.at(offset), size, piece.attributes)
            }
        };
        if needs_mask(piece) { selector.mask_bool(value) } else { value }
    }

    #[inline]
    pub fn bound(&self, register: Physical) -> Option<Virtual> {
        self.bindings.iter().find(|binding| binding.1 == register).map(|binding| binding.0)
    }

    #[inline]
    pub fn value_in(&self, register: Physical) -> Virtual {
        self.bound(register).expect("the register has been defined")
    }

    /// The offsets of the words of a `float` or a `double`.
    fn word_offsets(&self, start: i32, ty: Type) -> impl Iterator<Item = i32> + use<> {
        let size = if ty == Type::DOUBLE { 8 } else { 4 };
        (start..start + size).step_by(self.convention.word_size as usize)
    }
}

/// Makes the function's entry define [`CallState::variadic_registers`](super::CallState::variadic_registers).
pub fn keep_variadic_registers<'a, S: CallLowering<'a>>(selector: &mut S) {
    if !selector.call_state().variadic_registers.is_empty() {
        return;
    }
    for register in selector.call_state().unnamed_registers() {
        let value = selector.temporary(register.class());
        selector.call_state().variadic_registers.push((value, register));
    }
}
