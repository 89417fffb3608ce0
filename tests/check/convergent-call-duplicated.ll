; VERDICT: unknown
; Wrong. Each branch's threads now meet only each other.

declare void @barrier() convergent

define i8 @src(i1 noundef %c) convergent {
  call void @barrier()
  br i1 %c, label %a, label %b
a:
  ret i8 1
b:
  ret i8 0
}

define i8 @tgt(i1 noundef %c) convergent {
  br i1 %c, label %a, label %b
a:
  call void @barrier()
  ret i8 1
b:
  call void @barrier()
  ret i8 0
}
