; VERDICT: proved
; Without nsw the add creates no poison, so freezing its operand is enough.

define i32 @src(i32 %x) {
  %sum = add nsw i32 %x, 1000
  %r = freeze i32 %sum
  ret i32 %r
}

define i32 @tgt(i32 %x) {
  %f = freeze i32 %x
  %r = add i32 %f, 1000
  ret i32 %r
}
