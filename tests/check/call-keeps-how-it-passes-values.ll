; VERDICT: unknown
; The `align` of a `byval` argument decides where on the stack the copy lies, so call and callee must agree (Language Reference).

declare void @h(ptr byval([64 x i8]) align 32)

define void @src(ptr %p) {
  call void @h(ptr byval([64 x i8]) align 32 %p)
  ret void
}

define void @tgt(ptr %p) {
  call void @h(ptr byval([64 x i8]) align 8 %p)
  ret void
}
