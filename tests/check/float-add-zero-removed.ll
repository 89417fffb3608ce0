; VERDICT: counterexample
; -0.0 + 0.0 is +0.0, not -0.0.

define float @src(float noundef %x) {
  %r = fadd float %x, 0.0
  ret float %r
}

define float @tgt(float noundef %x) {
  ret float %x
}
