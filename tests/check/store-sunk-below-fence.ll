; VERDICT: unknown
; Wrong. It has to be visible to whoever acquires.

define void @src(ptr %p) {
  store i8 1, ptr %p
  fence release
  ret void
}

define void @tgt(ptr %p) {
  fence release
  store i8 1, ptr %p
  ret void
}
