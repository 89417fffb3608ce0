; RUN: run --jit -O0
; A runtime's own personality routine sees each of its frames, also one that catches nothing.

@exception = global [8 x i64] zeroinitializer, align 16

declare i32 @_Unwind_RaiseException(ptr)
declare void @exit(i32)

define i32 @routine() {
  call void @exit(i32 42)
  unreachable
}

define i32 @main() personality ptr @routine {
  call i32 @_Unwind_RaiseException(ptr @exception)
  ret i32 1
}
