; VERDICT: unknown
; Wrong. The same size, but passed in other registers on some targets.

define void @src(ptr %callee, ptr %p) {
  call void %callee(ptr byval(i64) %p)
  ret void
}

define void @tgt(ptr %callee, ptr %p) {
  call void %callee(ptr byval(double) %p)
  ret void
}
