; The first is gone before the suspend point, and the second is not.
; RUN: llc -o /dev/null
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(ptr)

define ptr @growing(i32 %count) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %needs = call i1 @llvm.coro.alloc(token %id)
  br i1 %needs, label %allocate, label %begin
allocate:
  %size = call i32 @llvm.coro.size.i32()
  %bytes = zext i32 %size to i64
  %memory = call ptr @malloc(i64 %bytes)
  br label %begin
begin:
  %given = phi ptr [ null, %entry ], [ %memory, %allocate ]
  %frame = call noalias ptr @llvm.coro.begin(token %id, ptr %given)
  %stack = call ptr @llvm.stacksave.p0()
  %brief = alloca i8, i32 %count
  call void @use(ptr %brief)
  call void @llvm.stackrestore.p0(ptr %stack)
  %lasting = alloca i8, i32 %count ; <- ERROR
  call void @use(ptr %lasting)
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [ i8 0, label %cleanup i8 1, label %cleanup ]
cleanup:
  %old = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %old)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}
