; VERDICT: counterexample
; Poison in any other lane makes the whole integer poison.
target datalayout = "e"

define i8 @src(<4 x i8> %v) {
  %r = extractelement <4 x i8> %v, i32 0
  ret i8 %r
}

define i8 @tgt(<4 x i8> %v) {
  %word = bitcast <4 x i8> %v to i32
  %r = trunc i32 %word to i8
  ret i8 %r
}
