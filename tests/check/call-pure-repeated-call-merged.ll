; VERDICT: proved
; A function that touches no memory returns the same value for the same argument.
declare i32 @hash(i32) memory(none) nounwind willreturn

define i32 @src(i32 noundef %x) {
  %a = call i32 @hash(i32 %x)
  %b = call i32 @hash(i32 %x)
  %r = add i32 %a, %b
  ret i32 %r
}

define i32 @tgt(i32 noundef %x) {
  %a = call i32 @hash(i32 %x)
  %r = shl i32 %a, 1
  ret i32 %r
}
