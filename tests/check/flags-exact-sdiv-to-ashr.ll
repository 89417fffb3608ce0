; VERDICT: proved
; With no remainder, rounding toward zero and rounding down agree.

define i32 @src(i32 %x) {
  %r = sdiv exact i32 %x, 16
  ret i32 %r
}

define i32 @tgt(i32 %x) {
  %r = ashr exact i32 %x, 4
  ret i32 %r
}
