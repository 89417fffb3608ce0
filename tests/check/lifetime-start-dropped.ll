; VERDICT: proved

define i32 @src() {
  %slot = alloca i32, align 4
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 1, ptr %slot, align 4
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 1
}

define i32 @tgt() {
  %slot = alloca i32, align 4
  store i32 1, ptr %slot, align 4
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 1
}
