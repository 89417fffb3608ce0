; RUN: run
; RUN: run --jit

@saved = global [2 x ptr] zeroinitializer

define void @leave() {
  call void asm sideeffect "movq ($0), %rsp; jmpq *8($0)", "{rdi},~{memory}"(ptr @saved)
  call void @llvm.trap()
  unreachable
}

define i32 @main() {
  %after = call { ptr, ptr } asm sideeffect alignstack
      "leaq 1f(%rip), %rax; movq %rax, 8(%rdi); movq %rsp, (%rdi); callq *%rsi; 1:",
      "={rdi},={rsi},0,1,~{rax},~{rbx},~{rcx},~{rdx},~{rbp},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15},~{memory}"(ptr @saved, ptr @leave)
  ret i32 42
}
