; VERDICT: counterexample
; b + c can overflow although neither a + b nor (a + b) + c does.

define i8 @src(i8 noundef %a, i8 noundef %b, i8 noundef %c) {
  %ab = add nsw i8 %a, %b
  %r = add nsw i8 %ab, %c
  ret i8 %r
}

define i8 @tgt(i8 noundef %a, i8 noundef %b, i8 noundef %c) {
  %bc = add nsw i8 %b, %c
  %r = add nsw i8 %a, %bc
  ret i8 %r
}
