; VERDICT: proved
; After the top set bit is copied downward, only the leading zeros remain clear.
declare i16 @llvm.ctlz.i16(i16, i1)
declare i16 @llvm.ctpop.i16(i16)

define i16 @src(i16 noundef %x) {
  %r = call i16 @llvm.ctlz.i16(i16 %x, i1 false)
  ret i16 %r
}

define i16 @tgt(i16 noundef %x) {
  %s1 = lshr i16 %x, 1
  %m1 = or i16 %x, %s1
  %s2 = lshr i16 %m1, 2
  %m2 = or i16 %m1, %s2
  %s4 = lshr i16 %m2, 4
  %m4 = or i16 %m2, %s4
  %s8 = lshr i16 %m4, 8
  %m8 = or i16 %m4, %s8
  %zeros = xor i16 %m8, -1
  %r = call i16 @llvm.ctpop.i16(i16 %zeros)
  ret i16 %r
}
