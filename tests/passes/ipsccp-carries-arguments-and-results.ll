; PASSES: ipsccp

@factor = internal global i32 6

define internal i32 @scaled(i32 %x) noinline {
  %factor = load i32, ptr @factor
  %result = mul i32 %x, %factor
  ret i32 %result
}

define i32 @answer() {
  %result = call i32 @scaled(i32 7)
  ret i32 %result
}
