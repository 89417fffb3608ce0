; VERDICT: unknown
; The ranges of a `memmove` may overlap; with `noalias` on both they may not (Language Reference). Attributes of a call count
; also when its callee is understood.

define void @src(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)
  ret void
}

define void @tgt(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr noalias %p, ptr noalias %q, i64 8, i1 false)
  ret void
}
