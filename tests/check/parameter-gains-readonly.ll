; VERDICT: proved
; Right. Nothing is written through it.

define i32 @src(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt(ptr readonly captures(none) %p) memory(argmem: read) {
  %r = load i32, ptr %p
  ret i32 %r
}
