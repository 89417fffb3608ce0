//! Instructions in LLVM's syntax, which is like C's.

use bezoar_asm::Listing;

use super::*;

fn register(number: u8, is_half: bool) -> String {
    format!("{}{number}", if is_half { 'w' } else { 'r' })
}

fn spelling<T: Copy + PartialEq>(table: &[(&'static str, T)], wanted: T) -> &'static str {
    table.iter().find(|entry| entry.1 == wanted).map_or("?", |entry| entry.0)
}

pub(super) fn print(instruction: &Instruction, listing: &mut Listing) {
    let Instruction { opcode, offset, immediate, target, .. } = *instruction;
    listing.push(&match instruction.class() {
        _ if opcode == LOAD_WIDE && instruction.source != 0 => {
            return listing
                .push(&format!("ld_pseudo r{}, {}, {immediate}", instruction.destination, instruction.source));
        }
        _ if opcode == LOAD_WIDE => format!("r{} = ", instruction.destination),
        ALU32 | ALU64 => return listing.push(&arithmetic(instruction)),
        JUMP | JUMP32 if instruction.operation() == EXIT => return listing.push("exit"),
        JUMP | JUMP32 => jump(instruction),
        _ => return listing.push(&access(instruction)),
    });
    match target {
        Some(target) => listing.expression(target),
        None if opcode == LOAD_WIDE || opcode == JUMP | CALL => listing.number(immediate),
        None => listing.push(&format!("{:+}", if instruction.is_long() { immediate } else { offset.into() })),
    }
    listing.push(if opcode == LOAD_WIDE { " ll" } else { "" });
}

fn operands(instruction: &Instruction) -> [String; 2] {
    let is_half = matches!(instruction.class(), ALU32 | JUMP32);
    let is_register = instruction.opcode & FROM_REGISTER != 0;
    let source =
        if is_register { register(instruction.source, is_half) } else { (instruction.immediate as i32).to_string() };
    [register(instruction.destination, is_half), source]
}

fn arithmetic(instruction: &Instruction) -> String {
    let ([left, right], Instruction { destination, offset, immediate, .. }) = (operands(instruction), *instruction);
    match instruction.operation() {
        NEGATE => format!("{left} = -{left}"),
        SWAP => {
            let kind =
                spelling(&[("le", ALU32), ("be", ALU32 | FROM_REGISTER), ("bswap", ALU64)], instruction.opcode & 0xf);
            format!("r{destination} = {kind}{immediate} r{destination}")
        }
        MOVE if offset == 0 => format!("{left} = {right}"),
        MOVE if offset == 1 => {
            format!("{left} = addr_space_cast({right}, {}, {})", immediate >> 16, immediate & 0xffff)
        }
        MOVE => format!("{left} = (s{offset}){right}"),
        operation => {
            let mark =
                ARITHMETIC.iter().find(|entry| (entry.1, entry.2) == (operation, offset)).map_or("?", |entry| entry.0);
            format!("{left} {mark} {right}")
        }
    }
}

/// All but the target.
fn jump(instruction: &Instruction) -> String {
    let [left, right] = operands(instruction);
    match instruction.operation() {
        ALWAYS => if instruction.is_long() { "gotol " } else { "goto " }.into(),
        CALL => "call ".into(),
        MAY_JUMP => "may_goto ".into(),
        condition => format!("if {left} {} {right} goto ", spelling(&CONDITIONS, condition)),
    }
}

fn access(instruction: &Instruction) -> String {
    let Instruction { opcode, destination, source, offset, immediate, .. } = *instruction;
    let bits = SIZES[usize::from(opcode >> 3 & 3)];
    let address = |base: u8| format!("r{base} {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
    let (pointer, value) = (format!("(u{bits} *)({})", address(destination)), register(source, bits < 64));
    match (instruction.class(), opcode & 0xe0, immediate) {
        (LOAD, ABSOLUTE, _) => format!("r0 = *(u{bits} *)skb[{immediate}]"),
        (LOAD, ..) => format!("r0 = *(u{bits} *)skb[r{source}]"),
        (LOAD_REGISTER, MEMORY_SIGNED, _) => format!("r{destination} = *(s{bits} *)({})", address(source)),
        (LOAD_REGISTER, ..) => format!("{} = *(u{bits} *)({})", register(destination, bits < 64), address(source)),
        (STORE, ..) => format!("*{pointer} = {}", immediate as i32),
        (_, MEMORY, _) => format!("*{pointer} = {value}"),
        (.., LOAD_ACQUIRE) => {
            format!("{} = load_acquire((u{bits} *)({}))", register(destination, bits < 64), address(source))
        }
        (.., STORE_RELEASE) => format!("store_release({pointer}, {value})"),
        (.., EXCHANGE | COMPARE_EXCHANGE) => {
            let (suffix, zero) = (if bits == 64 { "_64" } else { "32_32" }, register(0, bits < 64));
            match immediate {
                EXCHANGE => format!("{value} = xchg{suffix}({}, {value})", address(destination)),
                _ => format!("{zero} = cmpxchg{suffix}({}, {zero}, {value})", address(destination)),
            }
        }
        _ if immediate & FETCH != 0 => {
            format!("{value} = atomic_fetch_{}({pointer}, {value})", spelling(&ATOMICS, immediate as u8 & 0xf0))
        }
        _ => format!(
            "lock *{pointer} {} {value}",
            ARITHMETIC.iter().find(|entry| entry.1 == immediate as u8).map_or("?", |entry| entry.0)
        ),
    }
}
