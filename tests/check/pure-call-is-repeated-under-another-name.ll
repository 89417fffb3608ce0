; VERDICT: counterexample
; If the callee returns undef, the sum may be odd.

declare i8 @f(i8) memory(none) nounwind willreturn

define i8 @src(i8 noundef %x, i8 noundef %y) {
  %a = call i8 @f(i8 %x)
  %r = shl i8 %a, 1
  ret i8 %r
}

define i8 @tgt(i8 noundef %x, i8 noundef %y) {
  %o = or i8 %x, %y
  %same = and i8 %o, %x
  %a = call i8 @f(i8 %x)
  %b = call i8 @f(i8 %same)
  %r = add i8 %a, %b
  ret i8 %r
}
