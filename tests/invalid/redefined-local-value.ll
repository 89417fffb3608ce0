; RUN: verify
define i32 @bump(i32 %n) {
entry:
  %x = add i32 %n, 1
  %y = mul i32 %x, 2
  %x = add i32 %y, 1  ; <- ERROR
  ret i32 %x
}
