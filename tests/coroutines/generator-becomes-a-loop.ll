; RUN: opt -S -O2 -vectorize-loops=false -unroll-loops=false -verify-each
; RUN: opt -O2 -vectorize-loops=false -unroll-loops=false --check -disable-output
; RUN: view -O2 -o /dev/null
declare ptr @malloc(i64) nounwind
declare void @free(ptr) nounwind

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

define i32 @sum_of_squares(i32 %limit) {
entry:
  %handle = call ptr @squares(i32 %limit)
  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 4, i1 false)
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %square = load i32, ptr %promise
  %total = add i32 %sum, %square
  call void @llvm.coro.resume(ptr %handle)
  %done = call i1 @llvm.coro.done(ptr %handle)
  br i1 %done, label %exit, label %loop
exit:
  call void @llvm.coro.destroy(ptr %handle)
  ret i32 %total
}
