; VERDICT: proved
; Right. Fewer stores are fine.

define void @src(ptr %p) {
  %old = load i32, ptr %p
  store i32 %old, ptr %p
  ret void
}

define void @tgt(ptr %p) {
  ret void
}
