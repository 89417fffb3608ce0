; VERDICT: counterexample
; The search counts at most 7, but ctlz of an 8-bit zero is 8.
declare i8 @llvm.ctlz.i8(i8, i1)

define i8 @src(i8 noundef %x) {
  %r = call i8 @llvm.ctlz.i8(i8 %x, i1 false)
  ret i8 %r
}

define i8 @tgt(i8 noundef %x) {
  %c4 = icmp ult i8 %x, 16
  %n4 = select i1 %c4, i8 4, i8 0
  %x4 = shl i8 %x, %n4
  %c2 = icmp ult i8 %x4, 64
  %n2 = select i1 %c2, i8 2, i8 0
  %x2 = shl i8 %x4, %n2
  %c1 = icmp sgt i8 %x2, -1
  %n1 = zext i1 %c1 to i8
  %n6 = add i8 %n4, %n2
  %r = add i8 %n6, %n1
  ret i8 %r
}
