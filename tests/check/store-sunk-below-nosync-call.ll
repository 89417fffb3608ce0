; VERDICT: proved
; Neither the callee nor another thread can tell.

@g = global i32 0
@lock = global i32 0
declare void @count(ptr) memory(argmem: readwrite) nounwind willreturn nosync

define void @src() {
  store i32 1, ptr @g
  call void @count(ptr @lock)
  ret void
}

define void @tgt() {
  call void @count(ptr @lock)
  store i32 1, ptr @g
  ret void
}
