; VERDICT: unknown

declare i32 @compute()

define i32 @src() {
  %value = call i32 @compute() memory(none)
  ret i32 undef
}

define i32 @tgt() {
  %value = call i32 @compute()
  ret i32 %value
}
