; VERDICT: unknown
; Wrong. Other threads may see the difference.

define void @src(ptr %p) {
  store atomic i32 1, ptr %p release, align 4
  ret void
}

define void @tgt(ptr %p) {
  store atomic i32 1, ptr %p monotonic, align 4
  ret void
}
