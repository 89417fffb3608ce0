//! The sets of forms that several mnemonics share, up to their opcodes.

use super::notation::*;

/// `add`, `or`, `adc`, `sbb`, `and`, `sub`, `xor` and `cmp`, by their number.
pub const fn arithmetic(number: u8) -> Forms {
    let base = number as u32 * 8;
    let to_memory = op(base + 1, &[RM, R])
        .sizes(ANY)
        .or(group(0x83, number, &[RM, SIGNED_8]).sizes(WIDE))
        .or(op(base + 5, &[ACCUMULATOR, I]).sizes(ANY))
        .or(group(0x81, number, &[RM, I]).sizes(ANY));
    let to_memory = if number == 7 { to_memory } else { to_memory.lockable() };
    to_memory.or(op(base + 3, &[R, M]).sizes(ANY).relaxable())
}

pub const fn unary(opcode: u32, digit: u8) -> Forms {
    group(opcode, digit, &[RM]).sizes(ANY)
}

pub const fn shift(digit: u8) -> Forms {
    group(0xd1, digit, &[RM, ONE])
        .sizes(ANY)
        .or(group(0xc1, digit, &[RM, I8]).sizes(ANY))
        .or(group(0xd3, digit, &[RM, CL]).sizes(ANY))
        .or(unary(0xd1, digit))
}

pub const fn double_shift(opcode: u32) -> Forms {
    op(opcode, &[RM, R, I8])
        .sizes(WIDE)
        .or(op(opcode + 1, &[RM, R, CL]).sizes(WIDE))
        .or(op(opcode + 1, &[RM, R]).sizes(WIDE))
}

pub const fn bit_test(digit: u8) -> Forms {
    op(0x0f_83 + digit as u32 * 8, &[RM, R]).sizes(WIDE).or(group(0x0f_ba, digit, &[RM, I8]).sizes(WIDE))
}

/// A register computed from a register or memory of its size.
pub const fn load(opcode: u32) -> Forms {
    op(opcode, &[R, RM]).sizes(WIDE)
}

pub const fn extend(opcode: u32) -> Forms {
    op(opcode, &[R, RM8]).suffix("b").sizes(WIDE).or(op(opcode + 1, &[R, RM16]).suffix("w").sizes(LONG))
}

/// `push` and `pop`, which move 64 bits unless told otherwise.
pub const fn stack(register: u32, memory: u32, digit: u8) -> Forms {
    op(register, &[R64.in_opcode()])
        .or(group(memory, digit, &[M64.or(UNSIZED)]))
        .suffix("q")
        .or(op(register, &[R.in_opcode()]).sizes(WORD))
        .or(group(memory, digit, &[M]).sizes(WORD))
}

pub const fn indirect(digit: u8) -> Forms {
    group(0xff, digit, &[RM64.or(UNSIZED)]).suffix("q").relaxable()
}

/// BMI instructions, which have the VEX encoding.
pub const fn bits(opcode: u32, operands: &[Slot]) -> Forms {
    op(opcode, operands).sizes(LONG).vex()
}

pub const fn lowest_bit(digit: u8) -> Forms {
    group(0x0f_38_f3, digit, &[R.vvvv(), RM]).sizes(LONG).vex()
}

/// x87 operations on a `float` or `double` in memory.
pub const fn real(opcode: u32, digit: u8) -> Forms {
    group(opcode, digit, &[M32]).suffix("s").or(group(opcode + 4, digit, &[M64]).suffix("l"))
}

/// x87 operations on an integer of 32 or 16 bits in memory.
pub const fn integer(opcode: u32, digit: u8) -> Forms {
    group(opcode, digit, &[M32]).suffix("l").or(group(opcode + 4, digit, &[M16]).suffix("s"))
}

/// An x87 operation on `st(i)`, which is `st(1)` if it is left out.
pub const fn on_stack(opcode: u32, digit: u8) -> Forms {
    group(opcode, digit, &[ST]).or(plain(opcode << 8 | 0xc1 | (digit as u32) << 3))
}

/// The same, where `st(0)` may be named as the first operand.
pub const fn with_top(opcode: u32, digit: u8) -> Forms {
    group(opcode, digit, &[ST0, ST]).or(on_stack(opcode, digit))
}

/// Subtraction and division exchange digits with their reversed twins when the destination is `st(i)`.
const fn into_stack(digit: u8) -> u8 {
    if digit >= 4 { digit ^ 1 } else { digit }
}

pub const fn x87_arithmetic(digit: u8) -> Forms {
    group(0xd8, digit, &[ST0, ST])
        .or(group(0xdc, into_stack(digit), &[ST, ST0]))
        .or(group(0xd8, digit, &[ST]))
        .or(real(0xd8, digit))
}

pub const fn x87_popping(digit: u8) -> Forms {
    group(0xde, into_stack(digit), &[ST, ST0]).or(on_stack(0xde, into_stack(digit)))
}

/// The usual SSE form: a register, and a register or sixteen bytes.
pub const fn sse(opcode: u32) -> Forms {
    op(opcode, &[X, XM])
}

/// The same with a byte that selects or rounds.
pub const fn sse_with_byte(opcode: u32) -> Forms {
    op(opcode, &[X, XM, I8])
}

/// An operation that reads only four bytes of its source.
pub const fn single(opcode: u32) -> Forms {
    op(opcode, &[X, XM32])
}

/// An operation that reads only eight.
pub const fn double(opcode: u32) -> Forms {
    op(opcode, &[X, XM64])
}

pub const fn vector_move(load: u32, store: u32) -> Forms {
    sse(load).or(op(store, &[M128, X]))
}

pub const fn scalar_move(opcode: u32, memory: Slot) -> Forms {
    op(opcode, &[X, X.or(memory)]).or(op(opcode + 1, &[memory, X]))
}

pub const fn vex_scalar_move(opcode: u32, memory: Slot) -> Forms {
    op(opcode, &[X, X.rm()]).split().or(op(opcode, &[X, memory]).or(op(opcode + 1, &[memory, X])).vex())
}

/// Moves half of a register from or to memory.
pub const fn half_move(opcode: u32) -> Forms {
    op(opcode, &[X, M64]).or(op(opcode + 1, &[M64, X]))
}

pub const fn vex_half_move(opcode: u32) -> Forms {
    op(opcode, &[X, M64]).split().or(op(opcode + 1, &[M64, X]).vex())
}

/// Moves between a general register or memory and the low lane of a vector.
pub const fn transfer(general: Slot) -> Forms {
    op(0x66_0f_6e, &[X, general]).or(op(0x66_0f_7e, &[general, X]))
}

/// A shift by a register's low quadword, or by a constant.
pub const fn vector_shift(opcode: u32, by_constant: u32, digit: u8) -> Forms {
    sse(opcode).or(group(by_constant, digit, &[X.rm(), I8]))
}

/// A conversion to lanes half as large, whose result is an `xmm` register at either width.
pub const fn vex_narrowing(opcode: u32) -> Forms {
    sse(opcode).vex().suffix("x").or(op(opcode, &[X, YM]).vex_256().suffix("y"))
}

pub const fn vex_blend(opcode: u32) -> Forms {
    op(opcode, &[X, X.vvvv(), XM, X.in_immediate()]).wide()
}

pub const fn masked_move(load: u32) -> Forms {
    op(load, &[X, X.vvvv(), M128]).or(op(load + 2, &[M128, X.vvvv(), X])).wide()
}

/// A VEX instruction with two sources and no older twin. Fused multiply-add of `double` lanes adds `w`.
pub const fn avx(opcode: u32) -> Forms {
    sse(opcode).split_wide()
}

pub const fn fused_single(opcode: u32) -> Forms {
    single(opcode).split()
}

pub const fn fused_double(opcode: u32) -> Forms {
    double(opcode).split().w()
}
