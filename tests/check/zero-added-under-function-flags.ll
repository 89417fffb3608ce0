; VERDICT: unknown
; Right. The attribute lets the sign of zero go.

define float @src(float %x) "no-signed-zeros-fp-math"="true" {
  %r = fadd float %x, 0.0
  ret float %r
}

define float @tgt(float %x) "no-signed-zeros-fp-math"="true" {
  %r = fadd float %x, 0.0
  ret float %x
}
