; RUN: verify
define i32 @half(i32 %x) {
entry:
  %y = add i32 %x, 1
  %r = div i32 %y, 2  ; <- ERROR
  ret i32 %r
}
