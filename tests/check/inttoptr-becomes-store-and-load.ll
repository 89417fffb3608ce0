; VERDICT: unknown
; A number that is loaded as a pointer may give access to nothing.

define ptr @src(i64 noundef %x) {
  %p = inttoptr i64 %x to ptr
  ret ptr %p
}

define ptr @tgt(i64 noundef %x) {
  %s = alloca i64, align 8
  store i64 %x, ptr %s, align 8
  %p = load ptr, ptr %s
  ret ptr %p
}
