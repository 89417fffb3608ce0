; VERDICT: unknown

define i32 @src(i32 noundef %count) {
  %saved = call ptr @llvm.stacksave.p0()
  %array = alloca i32, i32 %count, align 4
  store i32 1, ptr %array, align 4
  %value = load i32, ptr %array, align 4
  call void @llvm.stackrestore.p0(ptr %saved)
  ret i32 %value
}

define i32 @tgt(i32 noundef %count) {
  %saved = call ptr @llvm.stacksave.p0()
  %array = alloca i32, i32 %count, align 4
  store i32 1, ptr %array, align 4
  call void @llvm.stackrestore.p0(ptr %saved)
  %value = load i32, ptr %array, align 4
  ret i32 %value
}
