; EXPECT: exit 42
; Only the text names the function, and the C library has another of that name.

@llvm.used = appending global [1 x ptr] [ptr @ffs], section "llvm.metadata"

define i32 @ffs(i32 %number) {
  %twice = shl i32 %number, 1
  ret i32 %twice
}

define i32 @main() {
  %results = call { i32, i32 } asm sideeffect alignstack "callq ffs",
      "={eax},={edi},1,~{rsi},~{rdx},~{rcx},~{r8},~{r9},~{r10},~{r11},~{memory}"(i32 21)
  %status = extractvalue { i32, i32 } %results, 0
  ret i32 %status
}
