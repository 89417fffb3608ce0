; EXPECT: exit 42

define i32 @last(ptr byval([4 x i32]) %numbers) noinline {
  %number = load i32, ptr %numbers
  ret i32 %number
}

define internal i32 @bump(ptr byval([4 x i32]) %numbers) alwaysinline {
  %old = load i32, ptr %numbers
  %new = add i32 %old, 2
  store i32 %new, ptr %numbers
  %result = musttail call i32 @last(ptr byval([4 x i32]) %numbers)
  ret i32 %result
}

define i32 @first(ptr byval([4 x i32]) %numbers) noinline {
  %result = musttail call i32 @bump(ptr byval([4 x i32]) %numbers)
  ret i32 %result
}

define i32 @main() {
  %numbers = alloca [4 x i32]
  store [4 x i32] [i32 40, i32 0, i32 0, i32 0], ptr %numbers
  %result = call i32 @first(ptr byval([4 x i32]) %numbers)
  ret i32 %result
}
