; RUN: verify
define i32 @widen(i32 %x) {
entry:
  %r = zext i32 %x to i32  ; <- ERROR
  ret i32 %r
}
