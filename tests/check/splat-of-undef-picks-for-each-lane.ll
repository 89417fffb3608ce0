; VERDICT: counterexample
; The two bytes are equal in the source, but each lane of the splat is undef by itself.

define i16 @src(i8 %x) {
  %w = zext i8 %x to i16
  %r = mul i16 %w, 257
  ret i16 %r
}

define i16 @tgt(i8 %x) {
  %v = insertelement <2 x i8> poison, i8 %x, i32 0
  %s = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> zeroinitializer
  %r = bitcast <2 x i8> %s to i16
  ret i16 %r
}
