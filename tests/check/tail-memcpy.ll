; VERDICT: unknown

define void @src(ptr %output) {
  %slot = alloca i32, align 4
  store i32 1, ptr %slot, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %slot, i64 4, i1 false)
  ret void
}

define void @tgt(ptr %output) {
  %slot = alloca i32, align 4
  store i32 1, ptr %slot, align 4
  tail call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %slot, i64 4, i1 false)
  ret void
}
