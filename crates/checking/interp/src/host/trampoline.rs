//! The machine code that passes between the interpreter and the host's functions, by the System V convention.

use std::arch::naked_asm;
use std::ffi::c_void;
use std::mem::offset_of;

pub const RETURNED: u64 = 0;
/// An exception is on its way. Its address is the first of the general registers.
pub const THREW: u64 = 1;
/// A function of the program has ended the run, or jumped away.
pub const ABANDONED: u64 = 2;

/// The arguments of a call, and afterwards its results.
#[derive(Default)]
#[repr(C, align(16))]
pub struct Transfer {
    pub vectors: [u128; 8],
    /// The results on the x87 stack.
    pub extended: [u128; 2],
    pub general: [u64; 6],
    /// The address of the stack arguments, and their size, a multiple of 16.
    pub stack: u64,
    pub stack_size: u64,
    pub extended_count: u64,
    /// What a callback needs in order to abandon the call: the trampoline's frame pointer, and where it goes on.
    pub escape: [u64; 2],
}

unsafe extern "C" {
    fn _Unwind_RaiseException(exception: *mut c_void) -> i32;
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
pub unsafe extern "C" fn call(function: u64, transfer: *mut Transfer) -> u64 {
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
        general = const offset_of!(Transfer, general),
        extended = const offset_of!(Transfer, extended),
        count = const offset_of!(Transfer, extended_count),
        stack = const offset_of!(Transfer, stack),
        stack_size = const offset_of!(Transfer, stack_size),
        escape = const offset_of!(Transfer, escape),
        returned = const RETURNED,
        threw = const THREW,
    )
}

/// Where each thunk goes, with the number of its function in `r11`.
#[unsafe(naked)]
pub unsafe extern "C" fn receive() {
    naked_asm!(
        ".cfi_startproc",
        "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16; mov rbp, rsp; .cfi_def_cfa_register rbp; sub rsp, {size}",
        ".irp n, 0,1,2,3,4,5,6,7", "movaps [rsp + 16 * \\n], xmm\\n", ".endr",
        "mov [rsp + {general}], rdi; mov [rsp + {general} + 8], rsi; mov [rsp + {general} + 16], rdx",
        "mov [rsp + {general} + 24], rcx; mov [rsp + {general} + 32], r8; mov [rsp + {general} + 40], r9",
        "lea rax, [rbp + 16]; mov [rsp + {stack}], rax",
        "mov edi, r11d; mov rsi, rsp; call {answer}",
        "cmp eax, {threw}; je 3f; ja 4f",
        "mov rax, [rsp + {general}]; mov rdx, [rsp + {general} + 8]; movaps xmm0, [rsp]; movaps xmm1, [rsp + 16]",
        "cmp qword ptr [rsp + {count}], 1; jb 2f; je 5f; fld tbyte ptr [rsp + {extended} + 16]; 5: fld tbyte ptr [rsp + {extended}]",
        "2: .cfi_remember_state; leave; .cfi_def_cfa rsp, 8; ret; .cfi_restore_state",
        "3: mov rdi, [rsp + {general}]; call {raise}; ud2",
        "4: mov rbp, [rsp + {escape}]; jmp qword ptr [rsp + {escape} + 8]",
        ".cfi_endproc",
        answer = sym super::answer,
        raise = sym _Unwind_RaiseException,
        size = const size_of::<Transfer>(),
        general = const offset_of!(Transfer, general),
        extended = const offset_of!(Transfer, extended),
        count = const offset_of!(Transfer, extended_count),
        stack = const offset_of!(Transfer, stack),
        escape = const offset_of!(Transfer, escape),
        threw = const THREW,
    )
}
