//! What the optimiser should know of BPF's addresses and immediates. Its loops stay as they are.

use bezoar_ir::Op;
use bezoar_target::{CostTable, Preferences};

use crate::cpu::Cpu;

/// The generic addresses are BPF's: a register, and an offset of 16 bits.
impl CostTable for Cpu {
    fn preferences(&self) -> Preferences {
        Preferences { integer_registers: 10, vector_registers: 0, ..Preferences::PLAIN }
    }

    fn is_legal_immediate(&self, _: Op, value: i64) -> bool {
        i32::try_from(value).is_ok()
    }
}
