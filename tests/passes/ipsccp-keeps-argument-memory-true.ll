; EXPECT: exit 7

@counter = global i32 0

define internal void @set(ptr %place, i32 %value) noinline nounwind willreturn memory(argmem: write) {
  store i32 %value, ptr %place
  ret void
}

define i32 @main() {
  store i32 1, ptr @counter
  call void @set(ptr @counter, i32 7)
  %result = load i32, ptr @counter
  ret i32 %result
}
