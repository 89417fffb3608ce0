; PASSES: default<O2>

define internal i32 @double(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

define linkonce_odr i32 @apply(ptr %closure, i32 %x) {
  %code = load ptr, ptr %closure
  %y = call i32 %code(i32 %x)
  ret i32 %y
}

define i32 @f(i32 %x) {
  %closure = alloca ptr
  store ptr @double, ptr %closure
  %y = call i32 @apply(ptr %closure, i32 %x)
  ret i32 %y
}
