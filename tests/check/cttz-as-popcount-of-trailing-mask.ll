; VERDICT: proved
; ~x & (x - 1) has one bit for each trailing zero, and all 32 when x is zero.
declare i32 @llvm.cttz.i32(i32, i1)
declare i32 @llvm.ctpop.i32(i32)

define i32 @src(i32 noundef %x) {
  %r = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  ret i32 %r
}

define i32 @tgt(i32 noundef %x) {
  %inv = xor i32 %x, -1
  %dec = add i32 %x, -1
  %mask = and i32 %inv, %dec
  %r = call i32 @llvm.ctpop.i32(i32 %mask)
  ret i32 %r
}
