; VERDICT: proved
; Right. The array is used only while it lives.

declare void @take(ptr, i8)

define void @src(i64 noundef %n, i8 %x) {
  %mark = call ptr @llvm.stacksave()
  %array = alloca i8, i64 %n
  %r = mul i8 %x, 2
  call void @take(ptr %array, i8 %r)
  call void @llvm.stackrestore(ptr %mark)
  ret void
}

define void @tgt(i64 noundef %n, i8 %x) {
  %mark = call ptr @llvm.stacksave()
  %array = alloca i8, i64 %n
  %r = shl i8 %x, 1
  call void @take(ptr %array, i8 %r)
  call void @llvm.stackrestore(ptr %mark)
  ret void
}
