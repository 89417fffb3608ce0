//! Branches, calls and returns.

use bezoar_ir::IntPredicate;

use super::arithmetic::{by_variant, holds};
use super::{clean, require, steps};
use crate::check::Check;
use crate::machine::{CallSite, Callee, Frame, Handler, JumpTable, Machine, Op, Pause, ResolvedCall};
use crate::registers::{Registers, Source};

pub unsafe fn general<'m>(op: &'m Op, _: Registers, _: &mut Machine<'m>, fuel: i64) -> Pause {
    op.bail_out(fuel)
}

/// Defines handlers whose bodies give the branch that is taken, or `None` for the general path.
macro_rules! branches {
    ($($(#[$meta:meta])* fn $name:ident$(<$(const $constant:ident: $ty:ty),*>)?($op:ident, $registers:pat_param) $body:block)*) => {$(
        $(#[$meta])*
        pub unsafe fn $name<'m $($(, const $constant: $ty)*)?>($op: &'m Op, registers: Registers, machine: &mut Machine<'m>, fuel: i64) -> Pause {
            // SAFETY: the module's contract.
            unsafe {
                let $registers = registers;
                let target: Option<Target> = $body;
                // Each target has a jump of its own, which the processor can predict apart from the other.
                match target {
                    Some(Target::First) => $op.go($op.beyond($op.targets[0]), registers, machine, fuel),
                    Some(Target::Other(distance)) => $op.go($op.beyond(std::hint::black_box(distance)), registers, machine, fuel),
                    None => $op.bail_out(fuel),
                }
            }
        }
    )*};
}

enum Target {
    First,
    Other(i32),
}

#[inline(always)]
fn either(op: &Op, truth: bool) -> Target {
    if truth { Target::First } else { Target::Other(op.targets[1]) }
}

branches! {
    fn jump(op, _) {
        Some(Target::First)
    }

    fn branch(op, registers) {
        clean(op, registers).map(|[condition]| either(op, condition.bits != 0))
    }

    fn branch_if<const PREDICATE: usize, const SAME_SIGN: bool>(op, registers) {
        clean(op, registers).and_then(|slots| holds::<PREDICATE, SAME_SIGN>(op, slots)).map(|truth| either(op, truth))
    }

    /// `numbers[0]` is the address of the cases. Without a default, other values are left to the general path.
    fn switch<const HAS_DEFAULT: bool>(op, registers) {
        clean(op, registers).and_then(|[value]| {
            let cases = &*(op.numbers[0] as *const JumpTable);
            let index = if cases.values.is_empty() {
                Some(value.bits.wrapping_sub(cases.first) as usize)
            } else {
                cases.values.binary_search(&value.bits).ok()
            };
            match index.and_then(|index| cases.targets.get(index)) {
                Some(&distance) => Some(Target::Other(distance)),
                None => HAS_DEFAULT.then_some(Target::First),
            }
        })
    }
}

pub fn of_branch(predicate: IntPredicate, same_sign: bool) -> Option<Handler> {
    by_variant!(predicate, IntPredicate { Eq Ne Ugt Uge Ult Ule Sgt Sge Slt Sle }, INDEX => {
        if same_sign { branch_if::<INDEX, true> } else { branch_if::<INDEX, false> }
    })
}

steps! {
    /// `numbers[0]` is the address of a check, or zero where being clean is enough.
    fn check(op, registers, _) {
        let [value] = clean(op, registers)?;
        require((op.numbers[0] as *const Check).as_ref().is_none_or(|check| check.passes(value)))
    }

    fn assume(op, registers, _) {
        clean(op, registers).and_then(|[condition]| require(condition.bits != 0))
    }
}

/// The first source is the callee, `numbers[0]` the address of the call's site, and `numbers[1]` the frame's size.
pub unsafe fn call<'m>(op: &'m Op, registers: Registers, machine: &mut Machine<'m>, fuel: i64) -> Pause {
    // SAFETY: the module's contract. The call was resolved for this callee, whose frame so has a slot for each
    // argument.
    unsafe {
        let site = &*(op.numbers[0] as *const CallSite<'m>);
        let callee = registers.any(op.sources[0]);
        let Some(resolved) = site.lookup(callee.bits) else { return op.bail_out(fuel) };
        if !callee.is_clean() || !resolved.admits(site.sources, registers) {
            return op.bail_out(fuel);
        }
        let &ResolvedCall { callee: Callee::Guest(code), is_plain: true, .. } = resolved else {
            return op.bail_out(fuel);
        };
        let inner = Registers(registers.0 + op.numbers[1]);
        if inner.0 + code.frame_size > machine.thread.register_area.end {
            return op.bail_out(fuel);
        }
        (0..)
            .zip(site.sources)
            .for_each(|(index, &source)| inner.set(Source::default().at(index), registers.any(source)));
        let stack_top = machine.thread.stack.top();
        machine.thread.frames.push(Frame {
            code,
            registers: inner,
            caller: Some(op),
            stack_top,
            serial: 0,
            is_entry: false,
        });
        op.go(code.start(), inner, machine, fuel)
    }
}

/// Returns `numbers[0]` slots from the first source on.
pub unsafe fn leave<'m>(op: &'m Op, registers: Registers, machine: &mut Machine<'m>, fuel: i64) -> Pause {
    let &[.., Frame { registers: outer, .. }, Frame { caller: Some(caller), is_entry: false, stack_top, .. }] =
        &machine.thread.frames[..]
    else {
        return op.bail_out(fuel);
    };
    machine.thread.frames.pop();
    machine.restore_stack(stack_top, op.site);
    // SAFETY: the module's contract. The call has the callee's type, so it has room for the result.
    unsafe {
        (0..op.numbers[0] as u32)
            .for_each(|index| outer.set(caller.out.at(index), registers.any(op.sources[0].at(index))));
        op.go(caller.beyond(1), outer, machine, fuel)
    }
}
