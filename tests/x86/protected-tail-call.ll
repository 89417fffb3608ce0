; RUN: llc -O0 -o -
; The guard is checked before the jump.

define tailcc void @again() sspreq nounwind {
  tail call tailcc void @again()
  ret void
}
