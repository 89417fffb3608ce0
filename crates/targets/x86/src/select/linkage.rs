//! What the unusual conventions do to the stack pointer and the frame pointer.

use bezoar_codegen::call::{CallKind, CallSite, CallState, Location};
use bezoar_ir::{Body, Error, Result};

use super::Selected;
use super::prelude::*;
use crate::asm::Register;
use crate::machine_op::{AsyncContext, Call, Linkage};
use crate::registers::{R14, RBP, RBP_STAND_IN};

/// What a function's own convention asks for. Its calls add to that.
pub(super) fn of(calls: &CallState) -> Linkage {
    let (convention, parameters) = (calls.convention, &calls.parameters);
    let has_context = !parameters.used.contains(R14) && parameters.locations.contains(&Location::Register(R14));
    Linkage {
        preserved: calls.preserved,
        is_microsoft: convention.is_positional,
        popped: if convention.callee_pops { parameters.stack_size as i32 } else { 0 },
        async_context: has_context.then_some(AsyncContext::Parameter),
        receives_rbp: !convention.callee_saved.contains(RBP),
        ..Linkage::default()
    }
}

impl Selector<'_> {
    /// Makes room for a call's stack arguments. Returns its [`Call::stack_shift`].
    pub(super) fn prepare_stack(&mut self, site: &CallSite<'_>) -> i32 {
        if site.kind == CallKind::Tail {
            self.needs.linkage.growth = self.needs.linkage.growth.max(-site.stack_shift);
            return site.stack_shift;
        }
        self.needs.outgoing = self.needs.outgoing.max(site.assignment.stack_size);
        self.note_call(site.assignment.stack_align);
        if !site.convention.callee_pops {
            return 0;
        }
        // After the callee's tail calls, an unwinder cannot tell what our stack pointer was. So it has to find our
        // frame from `rbp`, and a landing pad has to put the stack pointer right.
        self.needs.linkage.has_popping_callee = true;
        // LLVM's callees may pop less than its callers expect, if an argument is aligned to more than a word.
        if site.kind == CallKind::Invoke || site.assignment.stack_align.bytes() > 8 {
            self.stack_at_call = Some(self.save_stack());
        }
        site.assignment.stack_size as i32
    }

    pub(super) fn restore_stack_after_call(&mut self) {
        if let Some(saved) = self.stack_at_call {
            self.emit(Mnemonic::Mov, [Named(Register::RSP), Anywhere(saved, Qword)]);
        }
    }

    /// Implements `llvm.swift.async.context.addr`.
    pub(super) fn async_context_address(&mut self) -> Virtual {
        self.needs.linkage.async_context.get_or_insert(AsyncContext::Null);
        let record = self.frame_pointer();
        self.lea(Address::from(record).plus(-8))
    }
}

/// In a function with a frame pointer, moves the arguments that travel in `rbp` to its stand-in.
pub(super) fn free_frame_pointer(body: &Body, code: &mut Selected) -> Result<()> {
    let Linkage { receives_rbp, gives_rbp, .. } = code.needs.linkage;
    if !code.needs.frame_pointer || !(receives_rbp || gives_rbp) {
        return Ok(());
    }
    for instruction in &code.function.instructions {
        match (&code.ops[instruction.op as usize], instruction.origin) {
            (MachineOp::Call(Call { takes_rbp: true, kind: CallKind::Invoke, .. }), Some(invoke)) => {
                let message = "a function with a frame pointer cannot `invoke` one that does not preserve `rbp`";
                return Err(Error::unsupported(message).or_at(body[invoke].position));
            }
            // The frame pointer waits in the second word of the stack arguments.
            (MachineOp::Call(Call { kind: CallKind::Plain, .. }), _) => {
                code.needs.outgoing = code.needs.outgoing.max(16)
            }
            (MachineOp::Call(_), _) | (_, None) => {}
            _ => continue,
        }
        for operand in &mut code.function.operands[instruction.operands.range()] {
            if matches!(operand.constraint, Constraint::Fixed(RBP)) {
                operand.constraint = Constraint::Fixed(RBP_STAND_IN);
            }
        }
    }
    Ok(())
}
