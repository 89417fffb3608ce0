; VERDICT: unknown
; Wrong if unwritten memory gives undef, while a pointer that is loaded as a number gives poison.

define i64 @src(ptr noundef %p) {
  %s = alloca ptr
  %v = load i64, ptr %s
  ret i64 %v
}

define i64 @tgt(ptr noundef %p) {
  %s = alloca ptr
  store ptr %p, ptr %s
  %v = load i64, ptr %s
  ret i64 %v
}
