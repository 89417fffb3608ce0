; RUN: verify
define i32 @order(i32 %x) {
entry:
  %a = add i32 %b, 1  ; <- ERROR
  %b = add i32 %x, 2
  ret i32 %a
}
