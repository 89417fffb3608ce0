; `%first` and `%second` are never alive together, `%lasting` overlaps both, and `%brief` sees no suspend point.
; EXPECT: exit 0
; STDOUT: 320
; STDOUT: 1
; STDOUT: 2
; STDOUT: 3
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...) nounwind

@format = private constant [4 x i8] c"%d\0A\00"

define void @print(i32 %number) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %number)
  ret void
}

@seen = global ptr null

define ptr @measured(i64 %bytes) {
  %size = trunc i64 %bytes to i32
  call void @print(i32 %size)
  %memory = call ptr @malloc(i64 %bytes)
  ret ptr %memory
}

define void @show() noinline {
  %slot = load ptr, ptr @seen
  %number = load i32, ptr %slot
  call void @print(i32 %number)
  ret void
}

define ptr @scopes() presplitcoroutine noinline {
entry:
  %lasting = alloca [25 x i32]
  %first = alloca [40 x i32]
  %second = alloca [50 x i32]
  %brief = alloca [1000 x i32]
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %needs = call i1 @llvm.coro.alloc(token %id)
  br i1 %needs, label %allocate, label %begin
allocate:
  %size = call i32 @llvm.coro.size.i32()
  %bytes = zext i32 %size to i64
  %memory = call ptr @measured(i64 %bytes)
  br label %begin
begin:
  %given = phi ptr [ null, %entry ], [ %memory, %allocate ]
  %frame = call noalias ptr @llvm.coro.begin(token %id, ptr %given)
  call void @llvm.lifetime.start.p0(ptr %lasting)
  store volatile i32 3, ptr %lasting
  call void @llvm.lifetime.start.p0(ptr %first)
  store i32 1, ptr %first
  store ptr %first, ptr @seen
  %one = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %one, label %end [ i8 0, label %middle i8 1, label %cleanup ]
middle:
  call void @show()
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  store i32 2, ptr %second
  store ptr %second, ptr @seen
  %two = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %two, label %end [ i8 0, label %last i8 1, label %cleanup ]
last:
  call void @show()
  call void @llvm.lifetime.end.p0(ptr %second)
  call void @llvm.lifetime.start.p0(ptr %brief)
  %kept = load volatile i32, ptr %lasting
  store i32 %kept, ptr %brief
  store ptr %brief, ptr @seen
  call void @show()
  call void @llvm.lifetime.end.p0(ptr %brief)
  %three = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %three, label %end [ i8 1, label %cleanup ]
cleanup:
  %old = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %old)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}

define i32 @main() {
  %handle = call ptr @scopes()
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  ret i32 0
}
