; PASSES: default<O0>
; PASSES: default<O2>
; Round a cycle, into an `optnone` function, and through `asm goto`.

define linkonce_odr i32 @leaf(i32 %bit) alwaysinline {
  callbr void asm "# $0", "i,!i"(i32 %bit) to label %no [label %yes]
no:
  ret i32 0
yes:
  ret i32 1
}

define internal i32 @step(i32 %depth) alwaysinline {
  %below = call i32 @total(i32 %depth)
  %own = call i32 @leaf(i32 3)
  %sum = add i32 %below, %own
  ret i32 %sum
}

define i32 @total(i32 %depth) {
  %sum = call i32 @step(i32 %depth)
  ret i32 %sum
}

define i32 @untouched() noinline optnone {
  %own = call i32 @leaf(i32 5)
  ret i32 %own
}
