; PASSES: tailcallelim

define i32 @gcd(i32 %a, i32 %b) {
  %finished = icmp eq i32 %b, 0
  br i1 %finished, label %done, label %again
again:
  %rest = urem i32 %a, %b
  %result = call i32 @gcd(i32 %b, i32 %rest)
  ret i32 %result
done:
  ret i32 %a
}
