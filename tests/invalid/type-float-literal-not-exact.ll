; RUN: verify
define float @tenth(float %x) {
entry:
  %r = fmul float %x, 0.1  ; <- ERROR
  ret float %r
}
