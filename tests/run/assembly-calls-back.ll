; EXPECT: exit 7
; Inline assembly calls a function of the program, clear of the red zone and with an aligned stack.

@status = global i32 0

define void @set() {
  store i32 7, ptr @status
  ret void
}

define i32 @main() {
  call void asm sideeffect "mov %rsp, %rbx; sub $$128, %rsp; and $$-16, %rsp; call *$0; mov %rbx, %rsp", "{r12},~{rax},~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{r8},~{r9},~{r10},~{r11},~{memory},~{flags}"(ptr @set)
  %status = load i32, ptr @status
  ret i32 %status
}
