; VERDICT: unknown
; Wrong. It is called in another way.

define void @src(i32 %x) {
  ret void
}

define void @tgt(i32 %x, ...) {
  ret void
}
