; RUN: run --jit -O0
; RUN: run --jit -O2
declare ptr @malloc(i64)
declare void @free(ptr)

@steps = global i32 0

define internal i8 @pause() alwaysinline {
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  ret i8 %way
}

define ptr @stepper() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %more = add i32 %count, 1
  store i32 %more, ptr @steps
  %way = call i8 @pause()
  switch i8 %way, label %end [ i8 0, label %loop i8 1, label %cleanup ]
cleanup:
  %old = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %old)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}

define i32 @main() {
  %handle = call ptr @stepper()
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  %steps = load i32, ptr @steps
  ret i32 %steps
}
