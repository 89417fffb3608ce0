; PASSES: cgscc(function-attrs),function(early-cse)

define i32 @square(i32 %x) noinline {
  %result = mul i32 %x, %x
  ret i32 %result
}

define i32 @twice(i32 %x) {
  %a = call i32 @square(i32 %x)
  %b = call i32 @square(i32 %x)
  %result = add i32 %a, %b
  ret i32 %result
}
