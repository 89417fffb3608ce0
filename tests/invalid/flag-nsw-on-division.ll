; RUN: verify
define i32 @mean(i32 %a, i32 %b) {
entry:
  %s = add nsw i32 %a, %b
  %r = sdiv nsw i32 %s, 2  ; <- ERROR
  ret i32 %r
}
