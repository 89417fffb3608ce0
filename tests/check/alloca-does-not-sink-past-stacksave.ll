; VERDICT: unknown
; In the target `llvm.stackrestore` ends `%a` (Language Reference), so `@h` is given a dangling pointer.

declare void @h(ptr)

define void @src(i64 noundef %n) {
  %a = alloca i8, i64 %n
  %s = call ptr @llvm.stacksave()
  call void @llvm.stackrestore(ptr %s)
  call void @h(ptr %a)
  ret void
}

define void @tgt(i64 noundef %n) {
  %s = call ptr @llvm.stacksave()
  %a = alloca i8, i64 %n
  call void @llvm.stackrestore(ptr %s)
  call void @h(ptr %a)
  ret void
}
