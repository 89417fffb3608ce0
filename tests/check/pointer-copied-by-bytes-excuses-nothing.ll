; VERDICT: unknown
; Wrong. The copy can be used.

define i8 @src(ptr noundef %p) {
  %from = alloca ptr
  %to = alloca ptr
  store ptr %p, ptr %from
  %bits = load i64, ptr %from
  store i64 %bits, ptr %to
  %q = load ptr, ptr %to
  %x = load i8, ptr %q
  ret i8 %x
}

define i8 @tgt(ptr noundef %p) {
  %from = alloca ptr
  %to = alloca ptr
  store ptr %p, ptr %from
  %bits = load i64, ptr %from
  store i64 %bits, ptr %to
  %q = load ptr, ptr %to
  %x = load i8, ptr %q
  ret i8 0
}
