; VERDICT: unknown

declare ptr @calloc(i64, i64)
declare void @free(ptr)
declare i32 @peek(ptr) memory(argmem: read) nounwind willreturn

define i32 @src() {
  %object = call ptr @calloc(i64 1, i64 4)
  %value = call i32 @peek(ptr %object)
  call void @free(ptr %object)
  ret i32 %value
}

define i32 @tgt() {
  %object = call ptr @calloc(i64 1, i64 4)
  call void @free(ptr %object)
  %value = call i32 @peek(ptr %object)
  ret i32 %value
}
