; VERDICT: counterexample
; The two bytes are equal in the source, but come from two uses in the target.

define i16 @src(i8 %x) {
  %w = zext i8 %x to i16
  %r = mul i16 %w, 257
  ret i16 %r
}

define i16 @tgt(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i32 0
  %b = insertelement <2 x i8> poison, i8 %x, i32 1
  %s = select <2 x i1> <i1 true, i1 false>, <2 x i8> %a, <2 x i8> %b
  %r = bitcast <2 x i8> %s to i16
  ret i16 %r
}
