; VERDICT: proved
; nuw promises that no set bit is shifted out, so shifting back restores x.

define i32 @src(i32 %x) {
  %up = shl nuw i32 %x, 5
  %r = lshr i32 %up, 5
  ret i32 %r
}

define i32 @tgt(i32 %x) {
  ret i32 %x
}
