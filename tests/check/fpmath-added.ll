; VERDICT: unknown

define float @src(float %left, float %right) {
  %quotient = fdiv float %left, %right
  ret float %quotient
}

define float @tgt(float %left, float %right) {
  %quotient = fdiv float %left, %right, !fpmath !0
  ret float %quotient
}

!0 = !{float 2.5}
