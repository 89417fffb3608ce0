; VERDICT: unknown
; Wrong. The second byte may be another thread's.

@g = global [2 x i8] zeroinitializer

define void @src() {
  store i8 1, ptr @g
  ret void
}

define void @tgt() {
  call void @llvm.memmove.p0.p0.i64(ptr @g, ptr @g, i64 2, i1 false)
  store i8 1, ptr @g
  ret void
}
