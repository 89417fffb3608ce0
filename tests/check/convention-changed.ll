; VERDICT: unknown

define i8 @src(i8 %value) {
  ret i8 %value
}

define fastcc i8 @tgt(i8 %value) {
  ret i8 %value
}
