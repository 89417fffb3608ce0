; PASSES: default<O0>

declare i32 @setjmp(ptr) returns_twice

define internal i32 @checkpoint(ptr %buffer) alwaysinline {
  %again = call i32 @setjmp(ptr %buffer)
  ret i32 %again
}

define internal void @spin() alwaysinline {
  call void @spin()
  ret void
}

define i32 @f(ptr %buffer) {
  call void @spin() ; <- recursive
  %again = call i32 @checkpoint(ptr %buffer) ; <- impossible
  ret i32 %again
}
