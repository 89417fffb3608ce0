; VERDICT: unknown
; Only in the target may the two have one address.

define i1 @src(i64 noundef %n) {
  %s = call ptr @llvm.stacksave()
  %a = alloca i8
  %b = alloca i8
  call void @llvm.stackrestore(ptr %s)
  %c = icmp eq ptr %a, %b
  ret i1 %c
}

define i1 @tgt(i64 noundef %n) {
  %s = call ptr @llvm.stacksave()
  %a = alloca i8
  call void @llvm.stackrestore(ptr %s)
  %b = alloca i8
  %c = icmp eq ptr %a, %b
  ret i1 %c
}
