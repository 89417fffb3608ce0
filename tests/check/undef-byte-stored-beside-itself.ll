; VERDICT: counterexample
; If the byte is undef, it and its copy may be read as different values.

define i16 @src(ptr %p) {
  %x = load i8, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 %x, ptr %q
  %w = zext i8 %x to i16
  %r = mul i16 %w, 257
  ret i16 %r
}

define i16 @tgt(ptr %p) {
  %x = load i8, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 %x, ptr %q
  %r = load i16, ptr %p, align 1
  ret i16 %r
}
