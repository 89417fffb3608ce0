; VERDICT: unknown
; Wrong. The attribute forbids it.

declare void @once() noduplicate

define i8 @src(i1 noundef %c) {
  call void @once()
  br i1 %c, label %a, label %b
a:
  ret i8 1
b:
  ret i8 0
}

define i8 @tgt(i1 noundef %c) {
  br i1 %c, label %a, label %b
a:
  call void @once()
  ret i8 1
b:
  call void @once()
  ret i8 0
}
