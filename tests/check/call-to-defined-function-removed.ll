; VERDICT: unknown
; Right. Its body does nothing.

define void @nothing() {
  ret void
}

define void @src() {
  call void @nothing()
  ret void
}

define void @tgt() {
  ret void
}
