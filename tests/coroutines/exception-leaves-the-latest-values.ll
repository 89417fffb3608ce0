; The coroutine is done once an exception has left it. Its cleanup must see `%owned` as it was then.
; EXPECT: exit 0
; STDOUT: 1
; STDOUT: 2
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...) nounwind

@format = private constant [4 x i8] c"%d\0A\00"

define void @print(i32 %number) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %number)
  ret void
}

@_ZTIi = external constant ptr

declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)

define void @throw_if(i1 %fails) noinline {
  br i1 %fails, label %throw, label %return
throw:
  %object = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %object, ptr @_ZTIi, ptr null)
  unreachable
return:
  ret void
}

define ptr @failing(i1 %fails) presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %owned = alloca i32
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
  store i32 1, ptr %owned
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [ i8 0, label %body i8 1, label %cleanup ]
body:
  store i32 2, ptr %owned
  invoke void @throw_if(i1 %fails) to label %finish unwind label %pad
finish:
  store i32 3, ptr %owned
  %last = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %last, label %end [ i8 1, label %cleanup ]
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @llvm.coro.end(ptr null, i1 true, token none)
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in_ramp, label %wrong, label %leave
wrong:
  call void @print(i32 -1)
  br label %leave
leave:
  resume { ptr, i32 } %exception
cleanup:
  %latest = load i32, ptr %owned
  call void @print(i32 %latest)
  %old = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %old)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}

@fails = global i1 true

define i32 @main() personality ptr @__gxx_personality_v0 {
  %fails = load i1, ptr @fails
  %handle = call ptr @failing(i1 %fails)
  invoke void @llvm.coro.resume(ptr %handle) to label %exit unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } catch ptr null
  %object = extractvalue { ptr, i32 } %exception, 0
  call ptr @__cxa_begin_catch(ptr %object)
  call void @__cxa_end_catch()
  %done = call i1 @llvm.coro.done(ptr %handle)
  %number = zext i1 %done to i32
  call void @print(i32 %number)
  br label %exit
exit:
  call void @llvm.coro.destroy(ptr %handle)
  ret i32 0
}
