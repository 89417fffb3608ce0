; RUN: check unnamed-function-renumbered.part
; This is the target. An unused function is gone, and the next has its number.

@table = constant [2 x ptr] [ptr @0, ptr @1]
define internal i8 @0() {
  ret i8 7
}
define internal i8 @1() {
  ret i8 8
}
