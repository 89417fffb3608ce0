; RUN: verify
define i32 @inc(i32 %x) {
entry:
  %r = add i32 %x, i32 1  ; <- ERROR
  ret i32 %r
}
