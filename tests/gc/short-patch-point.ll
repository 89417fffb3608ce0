; RUN: llc -o /dev/null

define void @f() {
  call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 1, i32 12, ptr @f, i32 0) ; <- ERROR
  ret void
}
