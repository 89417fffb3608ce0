; VERDICT: unknown
; Wrong. Whoever loads the pointer may use it.

define void @src(ptr %p, ptr %q) {
  store ptr %q, ptr %p
  ret void
}

define void @tgt(ptr %p, ptr %q) {
  store ptr %q, ptr %p, !captures !0
  ret void
}

!0 = !{!"address"}
