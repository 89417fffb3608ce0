; VERDICT: unknown
; `select i1 undef, i8 1, i8 2` always has one bit set, and still is no single value.

declare void @use(i8)

define void @src(i8 %x) {
  %n = call i8 @llvm.ctpop.i8(i8 %x)
  %c = icmp eq i8 %n, 1
  br i1 %c, label %one, label %other
one:
  call void @use(i8 %x)
  ret void
other:
  ret void
}

define void @tgt(i8 %x) {
  %n = call i8 @llvm.ctpop.i8(i8 %x)
  %c = icmp eq i8 %n, 1
  br i1 %c, label %one, label %other
one:
  call void @use(i8 noundef %x)
  ret void
other:
  ret void
}
