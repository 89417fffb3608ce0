; Another thread may resume the coroutine, and its caller may write through `%shared` meanwhile.
; PASSES: gvn,licm,dse,jump-threading,loop-rotate
declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @thread() memory(none) nounwind willreturn speculatable
declare void @use(ptr, i64, i32) memory(inaccessiblemem: write) nounwind

@local = thread_local global i32 0

define ptr @wanderer(ptr noalias %shared) presplitcoroutine {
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
  %address = call ptr @llvm.threadlocal.address.p0(ptr @local)
  %thread = call i64 @thread()
  %seen = load i32, ptr %shared
  call void @use(ptr %address, i64 %thread, i32 %seen)
  br label %loop
loop:
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [ i8 0, label %body i8 1, label %cleanup ]
body:
  %new_address = call ptr @llvm.threadlocal.address.p0(ptr @local)
  %new_thread = call i64 @thread()
  %new_seen = load i32, ptr %shared
  call void @use(ptr %new_address, i64 %new_thread, i32 %new_seen)
  br label %loop
cleanup:
  %old = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %old)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}
