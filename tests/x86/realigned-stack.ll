; RUN: run --jit -O0
; RUN: run --jit -O2

; `askew` calls a function with the stack 8 bytes off. Each check sets a bit of the exit status if it fails.
module asm "askew: push %rbp; mov %rsp, %rbp; and $-64, %rsp; sub $8, %rsp; mov $1, %eax; call *%rdi; leave; ret"
module asm "stack_at_call: lea 8(%rsp), %rax; ret"
declare i32 @askew(ptr)
declare i64 @stack_at_call()

define i32 @excess(i64 %address, i64 %mask, i32 %bit) noinline {
  %low = and i64 %address, %mask
  %is_off = icmp ne i64 %low, 0
  %status = select i1 %is_off, i32 %bit, i32 0
  ret i32 %status
}

define i32 @slots(i64 %count) "stackrealign" {
  %fixed = alloca [16 x i8], align 16
  %few = and i64 %count, 7
  %varying = alloca i8, i64 %few, align 16
  %a = ptrtoint ptr %fixed to i64
  %b = ptrtoint ptr %varying to i64
  %both = or i64 %a, %b
  %status = call i32 @excess(i64 %both, i64 15, i32 1)
  ret i32 %status
}

; A jump would hand on the stack as it came.
define i64 @no_jump() "stackrealign" noinline {
  %stack = tail call i64 @stack_at_call()
  ret i64 %stack
}

define i32 @forced() alignstack(64) {
  %stack = call i64 @stack_at_call()
  %status = call i32 @excess(i64 %stack, i64 63, i32 2)
  ret i32 %status
}

@lanes = global <4 x i32> <i32 0, i32 1, i32 2, i32 3>

; The vector is spilled across the call.
define i32 @spills() "stackrealign" {
  %before = load volatile <4 x i32>, ptr @lanes
  %stack = call i64 @stack_at_call()
  %after = load volatile <4 x i32>, ptr @lanes
  %difference = sub <4 x i32> %after, %before
  %zero = extractelement <4 x i32> %difference, i32 3
  ret i32 %zero
}

define i32 @save_area(...) "stackrealign" {
  %list = alloca [3 x ptr]
  call void @llvm.va_start(ptr %list)
  %field = getelementptr ptr, ptr %list, i64 2
  %area = load i64, ptr %field
  %status = call i32 @excess(i64 %area, i64 15, i32 4)
  ret i32 %status
}

define i32 @main() {
  %a = call i32 @askew(ptr @slots)
  %b = call i32 @askew(ptr @forced)
  %c = call i32 @askew(ptr @spills)
  %d = call i32 @askew(ptr @save_area)
  %stack = call i32 @askew(ptr @no_jump)
  %e = and i32 %stack, 8
  %ab = or i32 %a, %b
  %cd = or i32 %c, %d
  %abcd = or i32 %ab, %cd
  %status = or i32 %abcd, %e
  ret i32 %status
}
