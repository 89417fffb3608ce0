; VERDICT: unknown
; Wrong. Another thread may change the global while the callee waits.

@g = global i32 0
@lock = global i32 0
declare void @wait(ptr) memory(argmem: readwrite) nounwind willreturn

define i32 @src() {
  store i32 1, ptr @g
  call void @wait(ptr @lock)
  %v = load i32, ptr @g
  ret i32 %v
}

define i32 @tgt() {
  store i32 1, ptr @g
  call void @wait(ptr @lock)
  ret i32 1
}
