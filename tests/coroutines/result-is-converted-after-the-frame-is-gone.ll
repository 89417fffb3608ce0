; The ramp converts its result after the awaiter has destroyed the coroutine. The conversion may throw, so `%owned`
; reaches the cleanup by that way too, and must not be stored in the frame on it.
; EXPECT: exit 0
; STDOUT: 2
; STDOUT: 7
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...) nounwind

@format = private constant [4 x i8] c"%d\0A\00"

define void @print(i32 %number) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %number)
  ret void
}

declare i32 @__gxx_personality_v0(...)

define weak void @convert() {
  call void @print(i32 7)
  ret void
}

define void @abandon(ptr %awaiter, ptr %frame) {
  call void @llvm.coro.destroy(ptr %frame)
  ret void
}

define void @converting(i1 %waits) presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %owned = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i32 1, ptr %owned
  br i1 %waits, label %wait, label %finish
wait:
  store i32 2, ptr %owned
  %save = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.void(ptr null, ptr %frame, ptr @abandon)
  %way = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %way, label %suspended [ i8 0, label %again i8 1, label %cleanup ]
again:
  store i32 3, ptr %owned
  br label %finish
finish:
  %last = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %last, label %suspended [ i8 1, label %cleanup ]
suspended:
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in_ramp, label %conversion, label %end
conversion:
  invoke void @convert() to label %end unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @llvm.coro.end(ptr null, i1 true, token none)
  resume { ptr, i32 } %exception
cleanup:
  %latest = load i32, ptr %owned
  call void @print(i32 %latest)
  %old = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %old)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

@waits = global i1 true

define i32 @main() {
  %waits = load i1, ptr @waits
  call void @converting(i1 %waits)
  ret i32 0
}
