; RUN: run --jit

@before = internal global [3000000000 x i8] zeroinitializer
@small = internal global i32 40

define i32 @main() {
  store volatile i8 2, ptr getelementptr (i8, ptr @before, i64 2999999999)
  %far = load volatile i8, ptr getelementptr (i8, ptr @before, i64 2999999999)
  %near = load volatile i32, ptr @small
  %wide = zext i8 %far to i32
  %status = add i32 %near, %wide
  ret i32 %status
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"Code Model", i32 3}
