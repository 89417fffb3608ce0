; RUN: opt -O2 -disable-output
; RUN: run
declare ptr @prototype(ptr, i1)
declare ptr @allocate(i32)
declare void @deallocate(ptr)

define ptr @continued(ptr %buffer) presplitcoroutine {
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @allocate, ptr @deallocate) ; <- ERROR
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  unreachable
}
