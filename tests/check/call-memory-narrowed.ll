; VERDICT: unknown

declare i32 @peek() memory(read)

define i32 @src() {
  %value = call i32 @peek()
  ret i32 %value
}

define i32 @tgt() {
  %value = call i32 @peek() memory(argmem: read)
  ret i32 %value
}
