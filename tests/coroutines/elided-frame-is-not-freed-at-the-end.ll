; No path returns with the coroutine alive, so its frame is elided. It then runs to its end, and frees its frame.
; EXPECT: exit 5
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @exit(i32) noreturn nounwind

@status = global i32 0

define ptr @once() presplitcoroutine {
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
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [ i8 0, label %body i8 1, label %cleanup ]
body:
  store i32 5, ptr @status
  br label %cleanup
cleanup:
  %old = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %old)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}

define i32 @main() {
  %handle = call ptr @once()
  call void @llvm.coro.resume(ptr %handle)
  %status = load i32, ptr @status
  call void @exit(i32 %status)
  unreachable
}
