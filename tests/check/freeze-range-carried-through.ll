; VERDICT: counterexample
; When x is poison the frozen value is arbitrary, so the second mask is not redundant.

define i32 @src(i32 %x) {
  %low = and i32 %x, 15
  %f = freeze i32 %low
  %r = and i32 %f, 255
  ret i32 %r
}

define i32 @tgt(i32 %x) {
  %low = and i32 %x, 15
  %f = freeze i32 %low
  ret i32 %f
}
