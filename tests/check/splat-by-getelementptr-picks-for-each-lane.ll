; VERDICT: counterexample
; A scalar index is broadcast, and then each lane is undef by itself.

define i16 @src(i8 %x) {
  %w = zext i8 %x to i16
  %r = mul i16 %w, 257
  ret i16 %r
}

define i16 @tgt(i8 %x) {
  %p = getelementptr i8, <2 x ptr> zeroinitializer, i8 %x
  %s = ptrtoint <2 x ptr> %p to <2 x i8>
  %r = bitcast <2 x i8> %s to i16
  ret i16 %r
}
