; VERDICT: counterexample
; Wrong. The bit may be undef.

define i8 @src(ptr %p) {
  %x = load i8, ptr %p
  %ones = or i8 %x, -1
  %quotient = udiv i8 1, %ones
  %c = trunc i8 %x to i1
  %r = select i1 %c, i8 1, i8 2
  ret i8 %r
}

define i8 @tgt(ptr %p) {
  %x = load i8, ptr %p
  %ones = or i8 %x, -1
  %quotient = udiv i8 1, %ones
  %c = trunc i8 %x to i1
  br i1 %c, label %a, label %b
a:
  ret i8 1
b:
  ret i8 2
}
