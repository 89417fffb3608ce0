; VERDICT: unknown
; Wrong. The thread that takes the lock next has to see the store.

@g = global i32 0
@lock = global i32 0
declare void @unlock(ptr) memory(argmem: readwrite) nounwind willreturn

define void @src() {
  store i32 1, ptr @g
  call void @unlock(ptr @lock)
  ret void
}

define void @tgt() {
  call void @unlock(ptr @lock)
  store i32 1, ptr @g
  ret void
}
