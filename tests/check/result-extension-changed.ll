; VERDICT: unknown

define signext i8 @src(i8 %value) {
  ret i8 %value
}

define zeroext i8 @tgt(i8 %value) {
  ret i8 %value
}
