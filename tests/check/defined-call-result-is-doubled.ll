; VERDICT: proved
; Right. With `noundef` both uses see one value.

declare noundef i8 @get()

define i8 @src() {
  %x = call i8 @get()
  %r = mul i8 %x, 2
  ret i8 %r
}

define i8 @tgt() {
  %x = call i8 @get()
  %r = add i8 %x, %x
  ret i8 %r
}
