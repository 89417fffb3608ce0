; A `byval` argument and a slot that is written before there is a frame outlive the ramp. `%local` is told to stay.
; EXPECT: exit 0
; STDOUT: 9
; STDOUT: 7
; STDOUT: 8
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...) nounwind

@format = private constant [4 x i8] c"%d\0A\00"

define void @print(i32 %number) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %number)
  ret void
}

define ptr @keeper(ptr byval([2 x i32]) %pair, i32 %number) presplitcoroutine {
entry:
  %slot = alloca [2 x i32]
  %local = alloca i32, !coro.outside.frame !{}
  %upper = getelementptr i32, ptr %slot, i32 1
  store volatile i32 %number, ptr %upper
  %second = getelementptr i32, ptr %pair, i32 1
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
  store volatile i32 9, ptr %local
  %own = load volatile i32, ptr %local
  call void @print(i32 %own)
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [ i8 0, label %body i8 1, label %cleanup ]
body:
  %copied = load i32, ptr %second
  call void @print(i32 %copied)
  %stored = load volatile i32, ptr %upper
  call void @print(i32 %stored)
  %last = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %last, label %end [ i8 1, label %cleanup ]
cleanup:
  %old = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %old)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}

define ptr @start() noinline {
  %pair = alloca [2 x i32]
  store [2 x i32] [i32 6, i32 7], ptr %pair
  %handle = call ptr @keeper(ptr byval([2 x i32]) %pair, i32 8)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @start()
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  ret i32 0
}
