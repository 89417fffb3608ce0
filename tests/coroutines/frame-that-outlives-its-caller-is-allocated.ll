; The handle escapes on one path, and in the loop the previous coroutine is still alive when the next one starts.
; EXPECT: exit 0
; STDOUT: 4
; STDOUT: 1
; STDOUT: 4
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...) nounwind

@format = private constant [4 x i8] c"%d\0A\00"

define void @print(i32 %number) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %number)
  ret void
}

@kept = global ptr null

define internal ptr @squares(i32 %limit) presplitcoroutine {
entry:
  %promise = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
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
  br label %loop
loop:
  %i = phi i32 [ 1, %begin ], [ %next, %step ]
  %square = mul i32 %i, %i
  store i32 %square, ptr %promise
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [ i8 0, label %step i8 1, label %cleanup ]
step:
  %next = add i32 %i, 1
  %more = icmp sle i32 %next, %limit
  br i1 %more, label %loop, label %finish
finish:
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

define void @advance(ptr %handle) {
  call void @llvm.coro.resume(ptr %handle)
  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 4, i1 false)
  %square = load i32, ptr %promise
  call void @print(i32 %square)
  ret void
}

define void @keep_if(i1 %keeps) noinline {
  %handle = call ptr @squares(i32 9)
  br i1 %keeps, label %keep, label %drop
keep:
  store ptr %handle, ptr @kept
  ret void
drop:
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}

define void @overlap(i32 %rounds) noinline {
entry:
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %again ]
  %previous = phi ptr [ null, %entry ], [ %handle, %again ]
  %handle = call ptr @squares(i32 9)
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %again, label %exit
again:
  call void @llvm.coro.resume(ptr %handle)
  br label %loop
exit:
  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 4, i1 false)
  %new = load i32, ptr %promise
  call void @print(i32 %new)
  %earlier = call ptr @llvm.coro.promise(ptr %previous, i32 4, i1 false)
  %old = load i32, ptr %earlier
  call void @print(i32 %old)
  call void @llvm.coro.destroy(ptr %previous)
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}

define i32 @main() {
  call void @keep_if(i1 true)
  call void @keep_if(i1 false)
  %handle = load ptr, ptr @kept
  call void @advance(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  call void @overlap(i32 2)
  ret i32 0
}
