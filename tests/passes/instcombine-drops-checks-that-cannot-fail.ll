; PASSES: instcombine

declare ptr @__memcpy_chk(ptr, ptr, i64, i64)
declare ptr @__memset_chk(ptr, i32, i64, i64)

define void @f(ptr %to, ptr %from, i64 %size, i32 %byte) {
  call ptr @__memcpy_chk(ptr %to, ptr %from, i64 %size, i64 -1)
  call ptr @__memset_chk(ptr %to, i32 %byte, i64 8, i64 8)
  call ptr @__memcpy_chk(ptr %to, ptr %from, i64 9, i64 8)
  call ptr @__memset_chk(ptr %to, i32 %byte, i64 %size, i64 8)
  ret void
}
