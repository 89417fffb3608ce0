; VERDICT: unknown
; A store to a byte that would not otherwise be stored to may not be introduced: another thread may be using it (Language
; Reference, memory model for concurrent operations).

@g = global i32 0

define void @src() {
  ret void
}

define void @tgt() {
  %t = alloca i32
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr @g, i64 4, i1 false)
  store i32 0, ptr @g
  call void @llvm.memcpy.p0.p0.i64(ptr @g, ptr %t, i64 4, i1 false)
  ret void
}
