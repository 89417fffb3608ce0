; VERDICT: unknown
; Wrong. Only the first copy is known not to overlap.

define void @src(ptr %p, ptr %q, ptr %r) {
  call void @llvm.memmove.p0.p0.i64(ptr noalias %p, ptr %q, i64 2, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %r, i64 2, i1 false)
  ret void
}

define void @tgt(ptr %p, ptr %q, ptr %r) {
  call void @llvm.memmove.p0.p0.i64(ptr noalias %p, ptr %q, i64 2, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr noalias %p, ptr %r, i64 2, i1 false)
  ret void
}
