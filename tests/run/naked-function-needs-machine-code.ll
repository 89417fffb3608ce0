; RUN: run
; RUN: run --jit

define i32 @successor(i32 %number) naked noinline {
  call void asm sideeffect "leal 1(%rdi), %eax; ret", ""()
  unreachable
}

define i32 @main() {
  %status = call i32 @successor(i32 41)
  ret i32 %status
}
