; VERDICT: counterexample
; Each byte that is filled with undef is undef by itself, also in a copy.

define i16 @src(i8 %x) {
  %w = zext i8 %x to i16
  %r = mul i16 %w, 257
  ret i16 %r
}

define i16 @tgt(i8 %x) {
  %a = alloca i16
  %b = alloca i16
  call void @llvm.memset.p0.i64(ptr %a, i8 %x, i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 2, i1 false)
  %r = load i16, ptr %b
  ret i16 %r
}
