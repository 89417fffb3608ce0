; RUN: run --jit -O0
; RUN: run --jit -O2

; The exit status is 42 if the jump finds the frame, and the registers that `main` keeps its values in, as they were.
@buffer = internal global [5 x ptr] zeroinitializer
@twenty = global i32 20

define void @leave() noinline {
  call void asm sideeffect "xor %ebx, %ebx; xor %r12d, %r12d; xor %r13d, %r13d", "~{rbx},~{r12},~{r13}"()
  call void @llvm.eh.sjlj.longjmp(ptr @buffer)
  unreachable
}

define i32 @trample() noinline {
  %room = alloca [512 x i8]
  call void @llvm.memset(ptr %room, i8 -1, i64 512, i1 true)
  call void @leave()
  ret i32 0
}

define i32 @catch(i32 %kept) noinline {
  %frame = call ptr @llvm.frameaddress(i32 0)
  store ptr %frame, ptr @buffer
  %stack = call ptr @llvm.stacksave()
  store ptr %stack, ptr getelementptr (ptr, ptr @buffer, i64 2)
  %again = call i32 @llvm.eh.sjlj.setjmp(ptr @buffer)
  %is_first = icmp eq i32 %again, 0
  br i1 %is_first, label %first, label %second
first:
  %never = tail call i32 @trample()
  ret i32 %never
second:
  %sum = add i32 %kept, %again
  ret i32 %sum
}

define i32 @main() {
  %twenty = load volatile i32, ptr @twenty
  %more = add i32 %twenty, 1
  %caught = call i32 @catch(i32 %more)
  %status = add i32 %caught, %twenty
  ret i32 %status
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"cf-protection-return", i32 1}
!1 = !{i32 8, !"cf-protection-branch", i32 1}
