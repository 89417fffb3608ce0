; PASSES: reassociate,gvn
define i1 @f(i32 %a, i32 %b, i32 %c, ptr %out) {
  %ab = add i32 %a, %b
  %left = add i32 %ab, %c
  %cb = add i32 %c, %b
  %right = add i32 %a, %cb
  %difference = xor i32 %left, %right
  store i32 %difference, ptr %out
  %ordered = icmp sle i32 %left, %right
  ret i1 %ordered
}
