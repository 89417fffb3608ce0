; VERDICT: counterexample
; popcount(x ^ (x - 1)) - 1 gives 31 for zero, where cttz gives 32.
declare i32 @llvm.cttz.i32(i32, i1)
declare i32 @llvm.ctpop.i32(i32)

define i32 @src(i32 noundef %x) {
  %r = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  ret i32 %r
}

define i32 @tgt(i32 noundef %x) {
  %dec = add i32 %x, -1
  %mask = xor i32 %x, %dec
  %n = call i32 @llvm.ctpop.i32(i32 %mask)
  %r = add i32 %n, -1
  ret i32 %r
}
