; RUN: run
; RUN: run --jit
; The C library's function of the same name is no substitute.

module asm ".globl ffs; ffs: leal 1(%rdi), %eax; ret"
declare i32 @ffs(i32)

define i32 @main() {
  %status = call i32 @ffs(i32 41)
  ret i32 %status
}
