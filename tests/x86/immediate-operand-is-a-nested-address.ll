; RUN: llc -o -
target triple = "x86_64-unknown-linux-gnu"

@keys = dso_local global [4 x i32] zeroinitializer

define void @f() nounwind {
  call void asm sideeffect ".quad ${0:c}", "i"(ptr getelementptr (i8, ptr getelementptr (i32, ptr @keys, i64 1), i64 1))
  ret void
}
