; @writes gets the loaded pointer, so neither it nor its call may still say that arguments are only read.
; @allows_null keeps its load, which would be undefined in the caller.
; PASSES: argpromotion

define internal void @writes(ptr %p) memory(readwrite, argmem: read) {
  %q = load ptr, ptr %p
  store i32 1, ptr %q
  ret void
}

define internal i32 @allows_null(ptr %p) null_pointer_is_valid {
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @caller(ptr %p) {
  call void @writes(ptr %p) memory(write, argmem: read)
  %x = call i32 @allows_null(ptr null)
  ret i32 %x
}
