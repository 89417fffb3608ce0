; VERDICT: counterexample
; When p and q are equal the load sees the second store.

define i32 @src(ptr noundef %p, ptr noundef %q) {
  store i32 11, ptr %p, align 4
  store i32 22, ptr %q, align 4
  %r = load i32, ptr %p, align 4
  ret i32 %r
}

define i32 @tgt(ptr noundef %p, ptr noundef %q) {
  store i32 11, ptr %p, align 4
  store i32 22, ptr %q, align 4
  ret i32 11
}
