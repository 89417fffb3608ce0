; RUN: check local-function-specialised.part
; This is the target. The change is right for the one call that there is.

define internal i8 @twice(i8 %x) {
  %r = mul i8 3, 2
  ret i8 %r
}
define i8 @six() {
  %r = call i8 @twice(i8 3)
  ret i8 %r
}
