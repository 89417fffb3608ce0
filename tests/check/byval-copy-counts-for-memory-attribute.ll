; VERDICT: unknown
; It is the caller that reads `%p`, to copy it.

declare i8 @h(ptr byval(i8)) memory(none) nounwind willreturn

define i8 @src(ptr %p) {
  %r = call i8 @h(ptr byval(i8) %p)
  ret i8 %r
}

define i8 @tgt(ptr %p) memory(none) {
  %r = call i8 @h(ptr byval(i8) %p)
  ret i8 %r
}
