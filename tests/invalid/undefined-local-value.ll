; RUN: verify
define i32 @sum(i32 %a, i32 %b) {
entry:
  %total = add i32 %a, %b
  %twice = shl i32 %totl, 1  ; <- ERROR
  ret i32 %twice
}
