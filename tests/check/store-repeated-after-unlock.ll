; VERDICT: unknown
; Wrong. After the call the global may be another thread's.

@g = global i32 0
declare void @unlock()

define void @src() {
  store i32 1, ptr @g
  call void @unlock()
  ret void
}

define void @tgt() {
  store i32 1, ptr @g
  call void @unlock()
  call void @llvm.memmove.p0.p0.i64(ptr @g, ptr @g, i64 4, i1 false)
  ret void
}
