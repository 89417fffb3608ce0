; VERDICT: counterexample
; If the byte is undef, it and its copy may be read as different values.

define i16 @src(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr %p, i64 1, i1 false)
  %x = load i8, ptr %p
  %w = zext i8 %x to i16
  %r = mul i16 %w, 257
  ret i16 %r
}

define i16 @tgt(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr %p, i64 1, i1 false)
  %r = load i16, ptr %p, align 1
  ret i16 %r
}
