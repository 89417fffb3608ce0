; The jump finds the frame, and the registers that `main` keeps its values in, as they were.
; THUMB: exit 42
@buffer = internal global [5 x ptr] zeroinitializer
@twenty = global i32 20

define void @leave() noinline {
  call void asm sideeffect "movs r4, #0; movs r5, #0; movs r6, #0", "~{r4},~{r5},~{r6},~{cc}"()
  call void @llvm.eh.sjlj.longjmp(ptr @buffer)
  unreachable
}

define i32 @trample() noinline {
  %room = alloca [512 x i8]
  call void @llvm.memset(ptr %room, i8 -1, i32 512, i1 true)
  call void @leave()
  ret i32 0
}

define i32 @catch(i32 %kept) noinline {
  %frame = call ptr @llvm.frameaddress(i32 0)
  store ptr %frame, ptr @buffer
  %stack = call ptr @llvm.stacksave()
  store ptr %stack, ptr getelementptr (ptr, ptr @buffer, i32 2)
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
