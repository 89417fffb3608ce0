; VERDICT: unknown
; Wrong. Read as a number, a pointer may be poison.

define void @src(ptr noundef %p, ptr %slot) {
  %address = ptrtoint ptr %p to i64
  store i64 %address, ptr %slot, align 8
  ret void
}

define void @tgt(ptr noundef %p, ptr %slot) {
  store ptr %p, ptr %slot, align 8
  ret void
}
