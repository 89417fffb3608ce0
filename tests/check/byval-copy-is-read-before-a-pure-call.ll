; VERDICT: unknown
; The copy is made from what the first store left, whatever the callee's attributes say.

declare i8 @h(ptr byval(i8)) memory(none) nounwind willreturn

define i8 @src(ptr %p) {
  store i8 1, ptr %p
  %r = call i8 @h(ptr byval(i8) %p)
  store i8 2, ptr %p
  ret i8 %r
}

define i8 @tgt(ptr %p) {
  store i8 2, ptr %p
  %r = call i8 @h(ptr byval(i8) %p)
  ret i8 %r
}
