; VERDICT: counterexample
; Wrong. The comparison and the arm may see two values.

define i8 @src(ptr %p) {
  %x = load i8, ptr %p
  %r = call i8 @llvm.umin.i8(i8 %x, i8 9)
  ret i8 %r
}

define i8 @tgt(ptr %p) {
  %x = load i8, ptr %p
  %c = icmp ult i8 %x, 9
  %r = select i1 %c, i8 %x, i8 9
  ret i8 %r
}
