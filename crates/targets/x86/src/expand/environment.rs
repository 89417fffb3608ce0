//! The floating-point environment: the rounding mode, the exception masks and the exception flags.
//!
//! SSE keeps them in `mxcsr`, and the x87 has its own. As values they are laid out as glibc's `fenv_t` and `femode_t`.

use bezoar_ir::{Access, Align, Error, Intrinsic, Type};
use bezoar_legalise::{Expander, Operation, Term};

use super::instruction;
use crate::Features;

const ACCESS: Access = Access::plain(Align::at_least(4));
/// The bits of `mxcsr` that say which exceptions have occurred. They are no part of the mode.
const FLAGS: i64 = 0x3f;
/// In bytes: the x87's environment, which `mxcsr` follows.
const X87_ENVIRONMENT: u64 = 28;
const ENVIRONMENT_WIDTH: u32 = 256;

/// A control register.
struct Control {
    ty: Type,
    /// The intrinsics that store it and load it.
    store: &'static str,
    load: &'static str,
    /// Where its two bits for the rounding mode start.
    rounding: u32,
    default: i64,
}

const SSE: Control =
    Control { ty: Type::I32, store: "sse.stmxcsr", load: "sse.ldmxcsr", rounding: 13, default: 0x1f80 };
const X87: Control =
    Control { ty: Type::I16, store: "bezoar.fnstcw", load: "bezoar.fldcw", rounding: 10, default: 0x37f };

impl Control {
    fn read<'e>(&self, expander: &'e Expander<'e>) -> Term<'e> {
        let slot = expander.stack_slot(self.ty, ACCESS.align);
        on_memory(self.store, slot);
        slot.load(self.ty, ACCESS)
    }

    fn write<'e>(&self, value: Term<'e>) -> Term<'e> {
        let slot = value.expander.stack_slot(self.ty, ACCESS.align);
        slot.store(value, ACCESS);
        on_memory(self.load, slot)
    }

    fn set_rounding<'e>(&self, bits: Term<'e>) -> Term<'e> {
        let others = self.read(bits.expander) & !(3i64 << self.rounding);
        self.write(others | (bits.fit(others.width()) << self.rounding))
    }
}

fn on_memory<'e>(name: &str, address: Term<'e>) -> Term<'e> {
    instruction(address.expander, name, Type::VOID, &[address])
}

pub fn is_access(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        GetRounding | SetRounding | GetFpmode | SetFpmode | ResetFpmode | GetFpenv | SetFpenv | ResetFpenv
    )
}

pub fn access<'e>(
    features: Features,
    expander: &'e Expander<'e>,
    intrinsic: Intrinsic,
    operation: &Operation<'_>,
) -> Option<Term<'e>> {
    use Intrinsic::*;
    let has_x87 = features.contains(Features::X87);
    let environment = Type::int(ENVIRONMENT_WIDTH);
    Some(match (intrinsic, &expander.all_operands(operation)[..]) {
        (GetRounding, []) => rounding_mode(expander),
        (SetRounding, &[mode]) => set_rounding_mode(mode, has_x87),
        _ if !has_x87 => return None,
        (GetFpmode, []) if operation.ty == Type::I64 => X87.read(expander).fit(64) | (SSE.read(expander).fit(64) << 32),
        (SetFpmode, &[mode]) if mode.ty == Type::I64 => set_modes(mode),
        (ResetFpmode, []) => set_modes(expander.int(Type::I64, SSE.default << 32 | X87.default)),
        (GetFpenv, []) if operation.ty == environment => {
            let slot = expander.stack_slot(environment, ACCESS.align);
            // Storing the environment masks all exceptions, which loading it undoes.
            on_memory("bezoar.fnstenv", slot);
            on_memory("bezoar.fldenv", slot);
            on_memory(SSE.store, slot.offset(X87_ENVIRONMENT));
            slot.load(environment, ACCESS)
        }
        (SetFpenv, &[value]) if value.ty == environment => {
            let slot = expander.stack_slot(environment, ACCESS.align);
            slot.store(value, ACCESS);
            on_memory("bezoar.fldenv", slot);
            on_memory(SSE.load, slot.offset(X87_ENVIRONMENT))
        }
        (ResetFpenv, []) => {
            instruction(expander, "bezoar.fninit", Type::VOID, &[]);
            SSE.write(expander.int(SSE.ty, SSE.default))
        }
        _ => {
            let message = "on x86-64, the floating-point environment is an `i256`, and its modes are an `i64`";
            expander.refuse(operation.ty, Error::unsupported(message))
        }
    })
}

/// As `FLT_ROUNDS` numbers it.
fn rounding_mode<'e>(expander: &'e Expander<'e>) -> Term<'e> {
    /// Two bits for each of the processor's modes: to nearest, down, up, and towards zero.
    const NUMBERS: i64 = 0b00_10_11_01;
    (expander.int(Type::I32, NUMBERS) >> ((SSE.read(expander) >> (SSE.rounding - 1)) & 6)) & 3
}

fn set_rounding_mode(mode: Term<'_>, has_x87: bool) -> Term<'_> {
    /// The processor's two bits for each number of `FLT_ROUNDS`: towards zero, to nearest, up, and down.
    const BITS: i64 = 0b01_10_00_11;
    if let Some(number @ 4..) = mode.as_u64() {
        return mode.expander.refuse(Type::VOID, Error::unsupported(format!("x86-64 has no rounding mode {number}")));
    }
    let bits = (mode.number(BITS) >> ((mode & 7) << 1)) & 3;
    if has_x87 {
        X87.set_rounding(bits);
    }
    SSE.set_rounding(bits)
}

fn set_modes(modes: Term<'_>) -> Term<'_> {
    X87.write(modes.fit(16));
    SSE.write((SSE.read(modes.expander) & FLAGS) | ((modes >> 32).fit(32) & !FLAGS))
}
