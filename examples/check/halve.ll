; An unsigned division by two is a shift.

define i32 @src(i32 %x) {
  %half = udiv i32 %x, 2
  ret i32 %half
}

define i32 @tgt(i32 %x) {
  %half = lshr i32 %x, 1
  ret i32 %half
}
