//! DWARF expressions, with the shortest encoding of each operation.

use gimli::constants::*;

use super::buffer::{Buffer, Link};

/// The numbers and registers below this have operations of their own.
const SHORT_FORMS: u64 = 32;

/// No operation that we write has an operand that depends on the order of bytes.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Expression(pub Buffer);

impl Expression {
    pub fn op(&mut self, operation: DwOp) {
        self.0.byte(operation.0);
    }

    /// An operation whose operand is an unsigned LEB128 number.
    pub fn op_with(&mut self, operation: DwOp, operand: u64) {
        self.op(operation);
        self.0.unsigned(operand);
    }

    fn numbered(&mut self, first: DwOp, general: DwOp, number: u64) {
        if number < SHORT_FORMS { self.0.byte(first.0 + number as u8) } else { self.op_with(general, number) }
    }

    pub fn unsigned(&mut self, number: u64) {
        self.numbered(DW_OP_lit0, DW_OP_constu, number);
    }

    pub fn signed(&mut self, number: i64) {
        self.op(DW_OP_consts);
        self.0.signed(number);
    }

    /// Says that the object is in a register.
    pub fn register(&mut self, number: u16) {
        self.numbered(DW_OP_reg0, DW_OP_regx, number.into());
    }

    /// Pushes what a register holds.
    pub fn register_value(&mut self, number: u16) {
        self.numbered(DW_OP_breg0, DW_OP_bregx, number.into());
        self.0.signed(0);
    }

    pub fn frame_address(&mut self, offset: i32) {
        self.op(DW_OP_fbreg);
        self.0.signed(offset.into());
    }

    pub fn relocated(&mut self, operation: DwOp, size: u8, value: bezoar_asm::Expression) {
        self.op(operation);
        self.0.link(size, Link::Address(value));
    }

    pub fn implicit_value(&mut self, bytes: &[u8]) {
        self.op_with(DW_OP_implicit_value, bytes.len() as u64);
        self.0.bytes.extend_from_slice(bytes);
    }

    /// Ends a part of the object that has so many bits.
    pub fn piece(&mut self, bits: u64) {
        if !bits.is_multiple_of(8) {
            self.op_with(DW_OP_bit_piece, bits);
            self.0.unsigned(0);
        } else if bits > 0 {
            self.op_with(DW_OP_piece, bits / 8);
        }
    }
}
