; RUN: llc -O2 -o -
; The callees promise nothing about the upper bits.

declare i4 @g()
define zeroext i4 @f() {
  %r = tail call i4 @g()
  ret i4 %r
}
declare i24 @g2()
define signext i24 @f2() {
  %r = tail call i24 @g2()
  ret i24 %r
}
define signext i24 @f3() {
  %r = call i24 @g2()
  ret i24 %r
}
