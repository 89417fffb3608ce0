//! What the optimiser should know of Thumb-2's addresses and immediates. Its loops are not unrolled.

use bezoar_ir::{BinaryOp, Op};
use bezoar_target::{AddressMode, CostTable, Lanes, Preferences};

use crate::asm::modified_immediate;
use crate::cpu::{Cpu, Precision};

impl CostTable for Cpu {
    fn preferences(&self) -> Preferences {
        let vector_registers = if self.precision == Precision::None { 0 } else { 16 };
        Preferences { integer_registers: 12, vector_registers, reduces_strength: true, ..Preferences::PLAIN }
    }

    fn is_legal_address(&self, mode: AddressMode, accessed: Lanes) -> bool {
        let AddressMode { has_global, has_base, offset, scale } = mode;
        let is_float = accessed.lane.is_float() && self.precision != Precision::None;
        match (has_base, scale) {
            _ if has_global => false,
            (true, 0) | (false, 1) if is_float => offset % 4 == 0 && (-1020..=1020).contains(&offset),
            (true, 0) | (false, 1) => (-255..4096).contains(&offset),
            (true, 1 | 2 | 4 | 8) => offset == 0 && !is_float && accessed.bits() <= 32,
            _ => false,
        }
    }

    fn is_legal_immediate(&self, op: Op, value: i64) -> bool {
        let fits = |value: i64| i32::try_from(value).is_ok_and(|value| modified_immediate(value as u32).is_some());
        match op {
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) => {
                value.unsigned_abs() < 4096 || fits(value) || fits(value.wrapping_neg())
            }
            Op::ICmp(_) => fits(value) || fits(value.wrapping_neg()),
            Op::Binary(BinaryOp::And | BinaryOp::Or) => fits(value) || fits(!value),
            Op::Binary(op) => op.is_shift() || (op == BinaryOp::Xor && fits(value)),
            _ => false,
        }
    }
}
