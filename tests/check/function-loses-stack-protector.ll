; VERDICT: unknown
; Wrong. The guard has been asked for.

define void @src() sspreq {
  ret void
}

define void @tgt() {
  ret void
}
