//! What block placement has to know of the machine ops, in order to merge tails and to move the prologue.

use bezoar_codegen::allocate::Allocation;
use bezoar_codegen::call::CallKind;
use bezoar_codegen::machine::Virtual;
use bezoar_codegen::placement::{MachineOps, Placement};
use bezoar_codegen::registers::Physical;
use bezoar_ir::{Body, Context, Id};

use super::Layout;
use crate::asm::Register;
use crate::machine_op::{Address, Base, Call, Callee, Form, MachineOp, Plain, Selected, Test};

pub fn place(context: &Context, body: &Body, code: &Selected, allocation: &Allocation, layout: &Layout) -> Placement {
    let function = &code.function;
    // A runtime tells calls apart by their return addresses.
    let has_observed_calls = function.returns_twice || !function.stack_maps.is_empty();
    if has_observed_calls || !body.addressed_blocks.is_empty() {
        return Placement::new(function, allocation, true);
    }
    Placement::rearranged((context, body), function, allocation, &Ops(code), layout.movable_prologue(&code.needs))
}

struct Ops<'a>(&'a Selected);

#[derive(PartialEq, Eq, Hash)]
enum Shape {
    Plain(Plain),
    Call { callee: Option<Callee>, is_tail: bool, may_unwind: bool, postponed: Vec<(Plain, Physical)> },
    Branch(Test),
    Return,
    Unreachable,
}

impl MachineOps for Ops<'_> {
    type Shape = Shape;

    /// What a copy or a call has to do for the upper halves of the vector registers depends on the way to it.
    fn allow_merging(&self) -> bool {
        self.0.function.wide_sizes.is_empty()
    }

    fn shape(&self, op: usize) -> Option<Shape> {
        Some(match self.0.ops[op] {
            MachineOp::Plain(plain) => Shape::Plain(without_registers(plain)),
            MachineOp::Call(call @ Call { is_tracked: true, stack_shift: 0, takes_rbp: false, .. }) => {
                let postponed = self.postponed(call).collect();
                Shape::Call {
                    callee: call.callee,
                    is_tail: call.kind == CallKind::Tail,
                    may_unwind: call.may_unwind,
                    postponed,
                }
            }
            MachineOp::Branch { test, .. } => Shape::Branch(test),
            MachineOp::Return => Shape::Return,
            MachineOp::Unreachable => Shape::Unreachable,
            _ => return None,
        })
    }

    fn needs_frame(&self, op: usize) -> bool {
        match &self.0.ops[op] {
            MachineOp::Plain(plain) => names_stack(plain),
            MachineOp::Evex(decorated) => names_stack(&decorated.0),
            MachineOp::Call(call) => call.kind != CallKind::Tail,
            MachineOp::Nothing | MachineOp::MoveIf(_) | MachineOp::Absolute(_) => false,
            MachineOp::Branch { .. } | MachineOp::JumpTo { .. } | MachineOp::Return => false,
            _ => true,
        }
    }
}

impl Ops<'_> {
    fn postponed(&self, call: Call) -> impl Iterator<Item = (Plain, Physical)> {
        self.0.needs.postponed[call.postponed.range()].iter().map(|&(op, register)| match self.0.ops[op as usize] {
            MachineOp::Plain(plain) => (plain, register),
            _ => unreachable!("only plain instructions are postponed"),
        })
    }
}

/// Only the locations of an address's virtual registers matter.
fn without_registers(plain: Plain) -> Plain {
    let any = Virtual::new(0);
    let base = match plain.address.base {
        Base::Register(_) => Base::Register(any),
        Base::ThreadLocal(_, symbol) => Base::ThreadLocal(any, symbol),
        other => other,
    };
    Plain { address: Address { base, index: plain.address.index.and(Some(any)), ..plain.address }, ..plain }
}

fn names_stack(plain: &Plain) -> bool {
    let is_stack_pointer =
        |form: &Form| matches!(*form, Form::Register(it) if it == Register::RSP || it == Register::RBP);
    matches!(plain.address.base, Base::Slot(_) | Base::Incoming | Base::Outgoing | Base::Allocated)
        || plain.forms.iter().any(is_stack_pointer)
}
