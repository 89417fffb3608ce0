; RUN: check unnamed-function-changed.part
; This is the target. It has no name, and counts all the same.

@table = constant ptr @0
define internal i8 @0() {
  ret i8 8
}
