; RUN: run --jit -O0
; RUN: run --jit -O2

@format = constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define void @show(i64 %value) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i64 %value)
  ret void
}

; A call from the assembly must not overwrite the slot of a function that calls nothing else.
define i64 @calls(i64 %kept) noinline {
  %slot = alloca i64
  store volatile i64 %kept, ptr %slot
  %before = call i64 @llvm.read_register.i64(metadata !0)
  %after = call i64 asm sideeffect "call 1f; jmp 2f; 1: push $$0; pop %rcx; ret; 2:", "={rsp},{rsp},~{rcx}"(i64 %before)
  call void @llvm.write_register.i64(metadata !0, i64 %after)
  ; A local register variable has no value of its own.
  %unused = call ptr asm sideeffect "push %rax; pop %rax", "={rsp},0"(ptr undef)
  %value = load volatile i64, ptr %slot
  ret i64 %value
}

define i64 @framed(i64 %value) noinline "frame-pointer"="all" {
  %before = call i64 @llvm.read_register.i64(metadata !1)
  %doubled = call i64 asm sideeffect "add $1, $0", "={bp},{bp}"(i64 %value)
  %after = call i64 @llvm.read_register.i64(metadata !1)
  %change = sub i64 %after, %before
  %result = add i64 %doubled, %change
  ret i64 %result
}

; Here the slots are found by `rbp`.
define i64 @growing(i64 %count) noinline {
  %slot = alloca i64
  store volatile i64 %count, ptr %slot
  %room = alloca i8, i64 %count
  call void asm sideeffect "xor %ebp, %ebp; mov %bpl, ($0)", "r,~{rbp},~{memory}"(ptr %room)
  %value = load volatile i64, ptr %slot
  ret i64 %value
}

define i32 @main() {
  %one = call i64 @calls(i64 1)
  call void @show(i64 %one)
  %two = call i64 @framed(i64 1)
  call void @show(i64 %two)
  %three = call i64 @growing(i64 3)
  call void @show(i64 %three)

  ; 2^62 * 16 has 4 in its high half.
  %product = call i128 asm "mulq $2", "=A,0,r"(i64 u0x4000000000000000, i64 16)
  %high = lshr i128 %product, 64
  %four = trunc i128 %high to i64
  call void @show(i64 %four)
  call void asm sideeffect alignstack "mov %rdx, %rdi; call ${1:P}", "A,X,~{rax},~{rcx},~{rdx},~{rsi},~{rdi},~{r8},~{r9},~{r10},~{r11}"(i128 u0x50000000000000000, ptr @show)

  ; Too few registers are left for these, so they come in memory.
  %six = call i64 asm "mov $1, $0; add $2, $0; add $3, $0", "=&{ax},rm,rm,rm,~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{rbp},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14}"(i64 %one, i64 %two, i64 %three)
  call void @show(i64 %six)
  ret i32 0
}

!0 = !{!"rsp"}
!1 = !{!"rbp"}
