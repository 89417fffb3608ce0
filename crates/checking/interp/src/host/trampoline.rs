//! The machine code that calls a host function by the System V convention, and catches what it throws.

use std::arch::naked_asm;
use std::ffi::c_void;
use std::mem::offset_of;

use crate::machine::Escape;

pub const RETURNED: u64 = 0;
/// An exception is on its way. Its address is the first of the general registers.
pub const THREW: u64 = 1;

/// The arguments of a call, and afterwards its results.
#[derive(Default)]
#[repr(C, align(16))]
pub struct CallBuffer {
    pub vectors: [u128; 8],
    /// The results on the x87 stack.
    pub extended: [u128; 2],
    pub general: [u64; 6],
    /// The address of the stack arguments, and their size, a multiple of 16.
    pub stack: u64,
    pub stack_size: u64,
    pub extended_count: u64,
    /// What a callback needs in order to abandon the call.
    pub escape: Escape,
}

unsafe extern "C" {
    fn _Unwind_GetLanguageSpecificData(context: *mut c_void) -> usize;
    fn _Unwind_SetGR(context: *mut c_void, register: i32, value: usize);
    fn _Unwind_SetIP(context: *mut c_void, value: usize);
}

/// Catches every exception. The frame's language-specific data is the address of its handler.
unsafe extern "C" fn personality(_: i32, actions: i32, _: u64, exception: usize, context: *mut c_void) -> i32 {
    const SEARCH_PHASE: i32 = 1;
    const HANDLER_FOUND: i32 = 6;
    const INSTALL_CONTEXT: i32 = 7;
    if actions & SEARCH_PHASE != 0 {
        return HANDLER_FOUND;
    }
    // SAFETY: the unwinder has given us the context of the trampoline's frame.
    unsafe {
        _Unwind_SetGR(context, 0, exception);
        _Unwind_SetIP(context, _Unwind_GetLanguageSpecificData(context));
    }
    INSTALL_CONTEXT
}

/// Calls `function`, and says how it ended.
///
/// # Safety
/// `function` does whatever the program asked for.
#[unsafe(naked)]
pub unsafe extern "C" fn call(function: u64, buffer: *mut CallBuffer) -> u64 {
    naked_asm!(
        ".cfi_startproc; .cfi_personality 0x1b, {personality}; .cfi_lsda 0x1b, .Lbezoar_caught",
        "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16; mov rbp, rsp; .cfi_def_cfa_register rbp",
        "push rbx; push r12; push r13; push r14; push r15; push rsi",
        ".cfi_offset rbx, -24; .cfi_offset r12, -32; .cfi_offset r13, -40; .cfi_offset r14, -48; .cfi_offset r15, -56",
        "mov r11, rdi; mov rbx, rsi",
        "mov [rbx + {escape}], rbp; lea rax, [rip + 4f]; mov [rbx + {escape} + 8], rax",
        "mov rcx, [rbx + {stack_size}]; sub rsp, rcx; jrcxz 2f; mov rsi, [rbx + {stack}]; mov rdi, rsp; rep movsb",
        "2: .irp n, 0,1,2,3,4,5,6,7", "movaps xmm\\n, [rbx + 16 * \\n]", ".endr",
        "mov rdi, [rbx + {general}]; mov rsi, [rbx + {general} + 8]; mov rdx, [rbx + {general} + 16]",
        "mov rcx, [rbx + {general} + 24]; mov r8, [rbx + {general} + 32]; mov r9, [rbx + {general} + 40]",
        "mov eax, 8; call r11",
        "mov [rbx + {general}], rax; mov [rbx + {general} + 8], rdx; movaps [rbx], xmm0; movaps [rbx + 16], xmm1",
        "mov eax, {returned}",
        "cmp qword ptr [rbx + {count}], 1; jb 4f; fstp tbyte ptr [rbx + {extended}]; je 4f; fstp tbyte ptr [rbx + {extended} + 16]; jmp 4f",
        ".Lbezoar_caught: mov [rbx + {general}], rax; mov eax, {threw}",
        "4: lea rsp, [rbp - 40]; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret",
        ".cfi_endproc",
        personality = sym personality,
        general = const offset_of!(CallBuffer, general),
        extended = const offset_of!(CallBuffer, extended),
        count = const offset_of!(CallBuffer, extended_count),
        stack = const offset_of!(CallBuffer, stack),
        stack_size = const offset_of!(CallBuffer, stack_size),
        escape = const offset_of!(CallBuffer, escape),
        returned = const RETURNED,
        threw = const THREW,
    )
}

/// Makes a [`call`] return at once, from inside its function. Its results mean nothing then.
///
/// # Safety
/// The call is under way on this stack, and no frame in between has anything to drop.
#[unsafe(naked)]
pub unsafe extern "C" fn abandon(escape: *const Escape) -> ! {
    naked_asm!("mov eax, {returned}; mov rbp, [rdi]; jmp qword ptr [rdi + 8]", returned = const RETURNED)
}
