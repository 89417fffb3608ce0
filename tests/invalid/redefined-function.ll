; RUN: verify
define i32 @convert(i32 %x) {
  ret i32 %x
}

define i32 @convert(i32 %x) {  ; <- ERROR
  %y = add i32 %x, 1
  ret i32 %y
}
