; VERDICT: proved
; The slot's address never escapes, so the callee cannot change it.
declare void @tick()

define i32 @src(i32 %v) {
  %slot = alloca i32, align 4
  store i32 %v, ptr %slot, align 4
  call void @tick()
  %r = load i32, ptr %slot, align 4
  ret i32 %r
}

define i32 @tgt(i32 %v) {
  call void @tick()
  ret i32 %v
}
