; VERDICT: unknown
; The callee may branch on its argument.

declare i8 @f(i8) memory(none) nounwind willreturn
declare void @g() memory(none) nounwind willreturn

define i8 @src() {
  call void @g()
  %u = and i8 undef, 1
  %x = freeze i8 %u
  %r = call i8 @f(i8 %x)
  ret i8 %r
}

define i8 @tgt() {
  %u = and i8 undef, 1
  %r = call i8 @f(i8 %u)
  ret i8 %r
}
