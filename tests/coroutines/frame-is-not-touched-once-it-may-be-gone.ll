; The awaiter destroys the coroutine before it has been suspended. Values from before the first suspend point are used
; after that, and after the frame is freed.
; EXPECT: exit 0
; STDOUT: 12
; STDOUT: 11
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...) nounwind

@format = private constant [4 x i8] c"%d\0A\00"

define void @print(i32 %number) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %number)
  ret void
}

define void @abandon(ptr %awaiter, ptr %frame) {
  call void @llvm.coro.destroy(ptr %frame)
  ret void
}

define ptr @doomed(i32 %first, i32 %second) presplitcoroutine {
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
  %start = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %start, label %end [ i8 0, label %body i8 1, label %cleanup ]
body:
  %save = call token @llvm.coro.save(ptr %frame)
  call void @llvm.coro.await.suspend.void(ptr null, ptr %frame, ptr @abandon)
  call void @print(i32 %first)
  %way = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %way, label %end [ i8 0, label %body i8 1, label %cleanup ]
cleanup:
  %old = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %old)
  call void @print(i32 %second)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}

define i32 @main() {
  %handle = call ptr @doomed(i32 11, i32 12)
  call void @llvm.coro.resume(ptr %handle)
  ret i32 0
}
