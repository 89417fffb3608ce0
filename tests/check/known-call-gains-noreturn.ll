; VERDICT: counterexample
; Wrong. It does return.

define i8 @src(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}

define i8 @tgt(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x) noreturn
  ret i8 %r
}
