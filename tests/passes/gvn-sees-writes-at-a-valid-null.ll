; PASSES: gvn

declare void @fill(ptr) memory(argmem: write)

define i32 @vector_table(ptr %p) null_pointer_is_valid {
  store i32 1, ptr %p
  call void @fill(ptr null)
  %again = load i32, ptr %p
  ret i32 %again
}
