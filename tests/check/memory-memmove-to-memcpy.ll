; VERDICT: counterexample
; The two ranges may partly overlap, which memcpy does not allow.
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define void @src(ptr noundef %to, ptr noundef %from) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 6, i1 false)
  ret void
}

define void @tgt(ptr noundef %to, ptr noundef %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 6, i1 false)
  ret void
}
