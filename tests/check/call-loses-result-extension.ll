; VERDICT: unknown
; Wrong. Call and callee have to agree.

declare signext i8 @get()

define i8 @src() {
  %r = call signext i8 @get()
  ret i8 %r
}

define i8 @tgt() {
  %r = call i8 @get()
  ret i8 %r
}
