; The allocator gives only what `llvm.coro.id` states, and must get back the address that it gave.
; EXPECT: exit 0
; STDOUT: 0
; STDOUT: 0
; STDOUT: 8
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...) nounwind

@format = private constant [4 x i8] c"%d\0A\00"

define void @print(i32 %number) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %number)
  ret void
}

@arena = global [1024 x i8] zeroinitializer, align 128

define ptr @take(i64 %bytes) {
  ret ptr getelementptr (i8, ptr @arena, i64 8)
}

define void @print_misalignment(ptr %pointer) noinline {
  %address = ptrtoint ptr %pointer to i32
  %rest = and i32 %address, 63
  call void @print(i32 %rest)
  ret void
}

define ptr @aligned() presplitcoroutine noinline {
entry:
  %promise = alloca i32, align 64
  %slot = alloca i32, align 128
  %id = call token @llvm.coro.id(i32 8, ptr %promise, ptr null, ptr null)
  %needs = call i1 @llvm.coro.alloc(token %id)
  br i1 %needs, label %allocate, label %begin
allocate:
  %size = call i32 @llvm.coro.size.i32()
  %bytes = zext i32 %size to i64
  %memory = call ptr @take(i64 %bytes)
  br label %begin
begin:
  %given = phi ptr [ null, %entry ], [ %memory, %allocate ]
  %frame = call noalias ptr @llvm.coro.begin(token %id, ptr %given)
  store volatile i32 1, ptr %slot
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [ i8 0, label %body i8 1, label %cleanup ]
body:
  load volatile i32, ptr %slot, align 128
  call void @print_misalignment(ptr %slot)
  %seen = call ptr @llvm.coro.promise(ptr %frame, i32 64, i1 false)
  call void @print_misalignment(ptr %seen)
  %last = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %last, label %end [ i8 1, label %cleanup ]
cleanup:
  %old = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @print_misalignment(ptr %old)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}

define i32 @main() {
  %handle = call ptr @aligned()
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  ret i32 0
}
