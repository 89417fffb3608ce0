; RUN: verify
; The arguments are %0 and %1, so the unnamed entry block is %2.
define i32 @add(i32, i32) {
  %2 = add i32 %0, %1  ; <- ERROR
  ret i32 %2
}
