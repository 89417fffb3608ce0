; VERDICT: unknown
; Wrong. The callee touches only the lock, but after it the global may be another thread's.

@g = global i32 0
@lock = global i32 0
declare void @unlock(ptr) memory(argmem: readwrite) nounwind willreturn

define void @src() {
  store i32 1, ptr @g
  call void @unlock(ptr @lock)
  ret void
}

define void @tgt() {
  store i32 1, ptr @g
  call void @unlock(ptr @lock)
  store i32 1, ptr @g
  ret void
}
