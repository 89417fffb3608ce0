; VERDICT: proved
; The temporary is a private copy, so its field can be read from the original.
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define i32 @src(ptr noundef %from) {
  %tmp = alloca [3 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %tmp, ptr align 4 %from, i64 12, i1 false)
  %at = getelementptr inbounds i8, ptr %tmp, i64 8
  %r = load i32, ptr %at, align 4
  ret i32 %r
}

define i32 @tgt(ptr noundef %from) {
  %at = getelementptr inbounds i8, ptr %from, i64 8
  %r = load i32, ptr %at, align 4
  ret i32 %r
}
