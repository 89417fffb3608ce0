; VERDICT: counterexample
; Memory can hold undef (Language Reference, "Undefined Values"). Then the source gives an even number, and the target any.
define i32 @src(ptr %p) {
  %x = load i32, ptr %p
  %r = mul i32 %x, 2
  ret i32 %r
}
define i32 @tgt(ptr %p) {
  %x = load i32, ptr %p
  %r = add i32 %x, %x
  ret i32 %r
}
