//! A library's call of one of the program's functions, as when `qsort` calls its comparison.

use std::arch::naked_asm;
use std::ffi::c_void;
use std::mem::offset_of;

use bezoar_ir::{AttributeKind, Global, Id};

use super::convention::LocationAssigner;
use super::trampoline::{CallBuffer, RETURNED, THREW};
use super::waiting;
use crate::machine::Machine;
use crate::shape::ByValue;
use crate::stop::{Result, Stop};
use crate::value::{Slot, Slots, TypedValue};

unsafe extern "C" {
    fn _Unwind_RaiseException(exception: *mut c_void) -> i32;
}

/// Where each thunk goes, with its index in `r11`.
#[unsafe(naked)]
pub unsafe extern "C" fn entry() {
    naked_asm!(
        ".cfi_startproc",
        "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16; mov rbp, rsp; .cfi_def_cfa_register rbp; sub rsp, {size}",
        ".irp n, 0,1,2,3,4,5,6,7", "movaps [rsp + 16 * \\n], xmm\\n", ".endr",
        "mov [rsp + {general}], rdi; mov [rsp + {general} + 8], rsi; mov [rsp + {general} + 16], rdx",
        "mov [rsp + {general} + 24], rcx; mov [rsp + {general} + 32], r8; mov [rsp + {general} + 40], r9",
        "lea rax, [rbp + 16]; mov [rsp + {stack}], rax",
        "mov edi, r11d; mov rsi, rsp; call {dispatch}",
        "cmp eax, {threw}; je 3f",
        "mov rax, [rsp + {general}]; mov rdx, [rsp + {general} + 8]; movaps xmm0, [rsp]; movaps xmm1, [rsp + 16]",
        "cmp qword ptr [rsp + {count}], 1; jb 2f; je 5f; fld tbyte ptr [rsp + {extended} + 16]; 5: fld tbyte ptr [rsp + {extended}]",
        "2: .cfi_remember_state; leave; .cfi_def_cfa rsp, 8; ret; .cfi_restore_state",
        "3: mov rdi, [rsp + {general}]; call {raise}; ud2",
        ".cfi_endproc",
        dispatch = sym dispatch,
        raise = sym _Unwind_RaiseException,
        size = const size_of::<CallBuffer>(),
        general = const offset_of!(CallBuffer, general),
        extended = const offset_of!(CallBuffer, extended),
        count = const offset_of!(CallBuffer, extended_count),
        stack = const offset_of!(CallBuffer, stack),
        threw = const THREW,
    )
}

/// Runs the function of thunk `number`, and says how it ended.
extern "C" fn dispatch(number: u32, buffer: &mut CallBuffer) -> u64 {
    buffer.extended_count = 0;
    let run = |machine: &mut Machine<'_>| match machine.run_callback(number as usize, buffer) {
        Ok(()) => Ok(RETURNED),
        Err(Stop::Unwind(exception)) => {
            buffer.general[0] = exception;
            Ok(THREW)
        }
        Err(stop) => Err(stop),
    };
    // SAFETY: only `entry` calls this, and nothing here has to be dropped.
    unsafe { waiting::with_machine(run) }.unwrap_or(RETURNED)
}

impl Machine<'_> {
    fn run_callback(&mut self, thunk: usize, buffer: &mut CallBuffer) -> Result {
        let context = self.context;
        let trampoline = self.process.host.trampoline_number(thunk).map(|number| self.process.trampolines[number]);
        let function = trampoline.map_or_else(|| Global::new(thunk), |trampoline| trampoline.function);
        let data = &context.globals[function];
        let signature = context.signature(data.ty);
        if signature.variadic {
            return Err(self.cannot_run(format!("a library calls {}, which is variadic", data.display_name())));
        }
        let attributes = context.function(function).attributes;
        self.require_c_convention(context.function(function).convention, &[attributes], "a library calls a function")?;
        let mut assigner = LocationAssigner::for_arguments();
        let mut arguments = Vec::new();
        for (index, &ty) in signature.parameters.iter().enumerate() {
            let parameter = context.parameter_attributes(attributes, index);
            let slots = match ByValue::of(context, parameter) {
                _ if parameter.has(AttributeKind::Nest) => match trampoline {
                    Some(trampoline) => Slots::from_elem(trampoline.chain, 1),
                    None => self.undef(ty),
                },
                Some(ByValue { size, align }) => {
                    Slots::from_elem(Slot::number(assigner.on_stack(size, align).address(buffer)), 1)
                }
                None => self.receive(ty, &mut assigner, buffer)?,
            };
            arguments.push(TypedValue { value: function.into(), ty, slots });
        }
        let slots = self.call_back(Slot::number(self.process.host.thunk(function)), signature.result, &arguments)?;
        let result = TypedValue { value: function.into(), ty: signature.result, slots };
        let is_signed = context.result_attributes(attributes).has(AttributeKind::SignExt);
        buffer.extended_count = self.extended_count(signature.result);
        self.pass(&result, is_signed, &mut LocationAssigner::for_results(), buffer, &mut Vec::new())
    }
}
