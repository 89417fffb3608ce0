; VERDICT: proved
; Right. The attribute allows a store on entry.

define void @src(ptr writable dereferenceable(1) %p) {
  ret void
}

define void @tgt(ptr writable dereferenceable(1) %p) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %p, i64 1, i1 false)
  ret void
}
