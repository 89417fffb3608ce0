; VERDICT: proved
; Right. The source may pick the same twice.

define i32 @src(ptr %p) {
  %x = load i32, ptr %p
  %r = add i32 %x, %x
  ret i32 %r
}

define i32 @tgt(ptr %p) {
  %x = load i32, ptr %p
  %r = shl i32 %x, 1
  ret i32 %r
}
