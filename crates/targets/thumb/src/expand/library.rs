//! The `__aeabi_*` helpers of ARM's run-time ABI. They take their floats in core registers, even with hard float.

use bezoar_ir::{BinaryOp, Convention, FloatPredicate, Op, Type};
use bezoar_legalise::{Action, Expander, Operation, Routine, Term};

use crate::convention::AAPCS;
use crate::cpu::Cpu;

/// libgcc's names, each with the ABI's.
const HELPERS: [(&str, &str); 30] = [
    ("__adddf3", "__aeabi_dadd"),
    ("__subdf3", "__aeabi_dsub"),
    ("__muldf3", "__aeabi_dmul"),
    ("__divdf3", "__aeabi_ddiv"),
    ("__addsf3", "__aeabi_fadd"),
    ("__subsf3", "__aeabi_fsub"),
    ("__mulsf3", "__aeabi_fmul"),
    ("__divsf3", "__aeabi_fdiv"),
    ("__extendsfdf2", "__aeabi_f2d"),
    ("__truncdfsf2", "__aeabi_d2f"),
    ("__fixdfsi", "__aeabi_d2iz"),
    ("__fixunsdfsi", "__aeabi_d2uiz"),
    ("__fixdfdi", "__aeabi_d2lz"),
    ("__fixunsdfdi", "__aeabi_d2ulz"),
    ("__fixsfsi", "__aeabi_f2iz"),
    ("__fixunssfsi", "__aeabi_f2uiz"),
    ("__fixsfdi", "__aeabi_f2lz"),
    ("__fixunssfdi", "__aeabi_f2ulz"),
    ("__floatsidf", "__aeabi_i2d"),
    ("__floatunsidf", "__aeabi_ui2d"),
    ("__floatdidf", "__aeabi_l2d"),
    ("__floatundidf", "__aeabi_ul2d"),
    ("__floatsisf", "__aeabi_i2f"),
    ("__floatunsisf", "__aeabi_ui2f"),
    ("__floatdisf", "__aeabi_l2f"),
    ("__floatundisf", "__aeabi_ul2f"),
    ("__divsi3", "__aeabi_idiv"),
    ("__udivsi3", "__aeabi_uidiv"),
    ("__divdi3", "__aeabi_ldivmod"),
    ("__udivdi3", "__aeabi_uldivmod"),
];

pub fn routine(cpu: Cpu, name: &str) -> Option<Routine<'_>> {
    match HELPERS.iter().find(|helper| helper.0 == name) {
        // No library here has `fp128`.
        _ if name.ends_with("f128") || (name.starts_with("__") && name.contains("tf")) => None,
        Some(&(_, name)) if !cpu.platform.is_apple => Some(Routine { name, convention: AAPCS }),
        _ => Some(Routine { name, convention: Convention::C }),
    }
}

/// The helpers that differ from libgcc's in more than their names.
pub(super) fn operation<'e>(cpu: Cpu, expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
    if cpu.platform.is_apple {
        return None;
    }
    let Action::Op(op) = operation.action else { return None };
    let [left, right] = expander.all_operands(operation)[..] else { return None };
    // The shared expansions do better for a power of two, and for any constant of one word.
    let is_easy = right.uniform().is_some_and(|divisor| divisor.abs().is_power_of_two() || divisor.width() == 32);
    let name = match (op, left.ty) {
        (Op::FCmp(predicate), Type::FLOAT | Type::DOUBLE) => return Some(compare(predicate, left, right)),
        _ if is_easy => return None,
        (Op::Binary(BinaryOp::URem), Type::I32) if !cpu.divides => "__aeabi_uidivmod",
        (Op::Binary(BinaryOp::SRem), Type::I32) if !cpu.divides => "__aeabi_idivmod",
        (Op::Binary(BinaryOp::URem | BinaryOp::UDiv), Type::I64) => "__aeabi_uldivmod",
        (Op::Binary(BinaryOp::SRem | BinaryOp::SDiv), Type::I64) => "__aeabi_ldivmod",
        _ => return None,
    };
    let both = expander.call_named(name, AAPCS, expander.context().struct_type(&[left.ty; 2], false), &[left, right]);
    Some(both.field(matches!(op, Op::Binary(BinaryOp::URem | BinaryOp::SRem)).into()))
}

fn compare<'e>(predicate: FloatPredicate, left: Term<'e>, right: Term<'e>) -> Term<'e> {
    let relation = match predicate {
        FloatPredicate::Uno => "un",
        FloatPredicate::Oeq | FloatPredicate::Ogt | FloatPredicate::Oge | FloatPredicate::Olt | FloatPredicate::Ole => {
            &predicate.keyword()[1..]
        }
        _ => return !compare(predicate.negated(), left, right),
    };
    let name = format!("__aeabi_{}cmp{relation}", if left.ty == Type::DOUBLE { 'd' } else { 'f' });
    left.expander.call_named(&name, AAPCS, Type::I32, &[left, right]).differs(0)
}
