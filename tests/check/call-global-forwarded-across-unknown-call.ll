; VERDICT: counterexample
; The callee may change the global.
@counter = global i32 0, align 4
declare void @tick()

define i32 @src() {
  store i32 5, ptr @counter, align 4
  call void @tick()
  %r = load i32, ptr @counter, align 4
  ret i32 %r
}

define i32 @tgt() {
  store i32 5, ptr @counter, align 4
  call void @tick()
  ret i32 5
}
