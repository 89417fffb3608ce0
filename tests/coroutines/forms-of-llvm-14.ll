; A transfer is a plain resumption, `llvm.coro.end` has a result, and the attribute is a string.
; RUN: run --jit -O0
; RUN: run --jit -O2
declare ptr @malloc(i64)
declare void @free(ptr)
declare i1 @llvm.coro.end(ptr, i1)

@players = global [2 x ptr] zeroinitializer
@turns = global i32 0

define internal ptr @opponent(ptr %side, ptr %frame) {
  %turns = load i32, ptr @turns
  %more = add i32 %turns, 1
  store i32 %more, ptr @turns
  %other = load ptr, ptr %side
  %nobody = call ptr @llvm.coro.noop()
  %over = icmp eq i32 %more, 1000000
  %next = select i1 %over, ptr %nobody, ptr %other
  ret ptr %next
}

define ptr @player(ptr %side) "coroutine.presplit"="0" {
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
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %end [ i8 0, label %play i8 1, label %cleanup ]
play:
  %save = call token @llvm.coro.save(ptr null)
  %next = call ptr @opponent(ptr %side, ptr %frame)
  call void @llvm.coro.resume(ptr %next)
  %way = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %way, label %end [ i8 0, label %play i8 1, label %cleanup ]
cleanup:
  %old = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %old)
  br label %end
end:
  %resumed = call i1 @llvm.coro.end(ptr null, i1 false)
  ret ptr %frame
}

define i32 @main() {
  %right = getelementptr ptr, ptr @players, i32 1
  %first = call ptr @player(ptr %right)
  %second = call ptr @player(ptr @players)
  store ptr %first, ptr @players
  store ptr %second, ptr %right
  call void @llvm.coro.resume(ptr %first)
  call void @llvm.coro.destroy(ptr %first)
  call void @llvm.coro.destroy(ptr %second)
  %turns = load i32, ptr @turns
  %status = urem i32 %turns, 251
  ret i32 %status
}
