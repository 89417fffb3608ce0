; VERDICT: counterexample
; Wrong. The two halves may differ in the target.

define i16 @src(i8 %x) {
  %wide = zext i8 %x to i16
  %r = mul i16 %wide, 257
  ret i16 %r
}

define i16 @tgt(i8 %x) {
  %slot = alloca i16
  %high = getelementptr i8, ptr %slot, i64 1
  store i8 %x, ptr %slot
  store i8 %x, ptr %high
  %r = load i16, ptr %slot
  ret i16 %r
}
