; PASSES: inferattrs

declare void @free(ptr) "no-builtin-free"
declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare ptr @strchr(ptr, i32)

define void @by_call(ptr %p) {
  call i64 @strlen(ptr %p) nobuiltin
  call ptr @strchr(ptr %p, i32 0)
  ret void
}

define void @by_caller(ptr %p) "no-builtin-strcmp" {
  call i32 @strcmp(ptr %p, ptr %p)
  ret void
}
