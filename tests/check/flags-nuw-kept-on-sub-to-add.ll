; VERDICT: counterexample
; Adding -7 wraps as unsigned whenever subtracting 7 does not.

define i16 @src(i16 noundef %x) {
  %r = sub nuw i16 %x, 7
  ret i16 %r
}

define i16 @tgt(i16 noundef %x) {
  %r = add nuw i16 %x, -7
  ret i16 %r
}
