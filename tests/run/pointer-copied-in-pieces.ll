; EXPECT: exit 7
; What is known of the pointer is torn, and must not pass for knowledge of another allocation.

declare ptr @malloc(i64)

define i32 @main() {
  %other = call ptr @malloc(i64 4)
  %cell = call ptr @malloc(i64 4)
  store i32 7, ptr %cell
  %from = alloca ptr
  %to = alloca ptr
  store ptr %cell, ptr %from
  %byte = load volatile i8, ptr %from
  store volatile i8 %byte, ptr %to
  %rest = getelementptr i8, ptr %from, i64 1
  %room = getelementptr i8, ptr %to, i64 1
  call void @llvm.memcpy.p0.p0.i64(ptr %room, ptr %rest, i64 7, i1 true)
  %copy = load volatile ptr, ptr %to
  %value = load i32, ptr %copy
  ret i32 %value
}
