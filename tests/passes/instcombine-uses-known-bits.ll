; PASSES: instcombine

define i32 @low_bits(i32 %x, i32 %y) {
  %times_eight = mul i32 %x, 8
  %odd = add i32 %times_eight, 1
  %there = add i32 %odd, %y
  %back = sub i32 %there, %y
  %rest = urem i32 %back, 4
  ret i32 %rest
}
