; Only `%base` is kept. `%both` needs it directly, and also through `%twice`.
; EXPECT: exit 0
; STDOUT: 15
; STDOUT: 6
; PASSES: coro-early,coro-split,coro-cleanup,simplifycfg
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...) nounwind

@format = private constant [4 x i8] c"%d\0A\00"

define void @print(i32 %number) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %number)
  ret void
}

define ptr @derived(i32 %base) presplitcoroutine {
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
  %twice = shl i32 %base, 1
  %both = add i32 %base, %twice
  %more = add i32 %base, 1
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [ i8 0, label %body i8 1, label %cleanup ]
body:
  call void @print(i32 %both)
  call void @print(i32 %more)
  call void @print_nothing(i32 %base)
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

define void @print_nothing(i32 %number) {
  ret void
}

define i32 @main() {
  %handle = call ptr @derived(i32 5)
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  ret i32 0
}
