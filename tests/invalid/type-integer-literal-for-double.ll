; RUN: verify
define double @twice(double %x) {
entry:
  %r = fmul double %x, 2  ; <- ERROR
  ret double %r
}
