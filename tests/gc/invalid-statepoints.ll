; RUN: verify

declare i32 @callee(i32)

define void @miscounted() gc "statepoint-example" {
  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i32 (i32)) @callee, i32 2, i32 0, i32 1, i32 0, i32 0) ; <- COUNT
  ret void
}

define void @wrong_result() gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i32 (i32)) @callee, i32 1, i32 0, i32 1, i32 0, i32 0)
  call i64 @llvm.experimental.gc.result.i64(token %token) ; <- RESULT
  ret void
}

define void @wrong_index() gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i32 (i32)) @callee, i32 1, i32 0, i32 1, i32 0, i32 0)
  call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0) ; <- INDEX
  ret void
}

define void @root_without_slot(ptr %elsewhere) gc "shadow-stack" {
  call void @llvm.gcroot(ptr %elsewhere, ptr null) ; <- ROOT
  ret void
}
