; VERDICT: counterexample
; Wrong. A callee may leave undef in memory.

declare void @fill(ptr)

define i8 @src() {
  %slot = alloca i8
  store i8 0, ptr %slot
  call void @fill(ptr %slot)
  %x = load i8, ptr %slot
  %r = mul i8 %x, 2
  ret i8 %r
}

define i8 @tgt() {
  %slot = alloca i8
  store i8 0, ptr %slot
  call void @fill(ptr %slot)
  %x = load i8, ptr %slot
  %r = add i8 %x, %x
  ret i8 %r
}
