; The first argument is the same constant in each call, and goes down two levels. The second is not.
; PASSES: ipsccp<on-demand>

define internal i32 @inner(i32 %x, i32 %y) {
  %r = mul i32 %x, %y
  ret i32 %r
}

define internal i32 @outer(i32 %x, i32 %y) {
  %next = add i32 %x, 1
  %r = call i32 @inner(i32 %next, i32 %y)
  ret i32 %r
}

define i32 @alone(i32 %y) {
  %a = call i32 @outer(i32 2, i32 %y)
  %b = call i32 @outer(i32 2, i32 5)
  %r = add i32 %a, %b
  ret i32 %r
}
