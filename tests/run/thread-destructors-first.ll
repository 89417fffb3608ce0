; EXPECT: exit 0
; STDOUT: thread
; STDOUT: process

@thread = constant [7 x i8] c"thread\00"
@process = constant [8 x i8] c"process\00"
@__dso_handle = external hidden global i8

declare i32 @__cxa_thread_atexit_impl(ptr, ptr, ptr)
declare i32 @__cxa_atexit(ptr, ptr, ptr)
declare i32 @puts(ptr)

define void @say(ptr %text) {
  call i32 @puts(ptr %text)
  ret void
}

define i32 @main() {
  call i32 @__cxa_thread_atexit_impl(ptr @say, ptr @thread, ptr @__dso_handle)
  call i32 @__cxa_atexit(ptr @say, ptr @process, ptr @__dso_handle)
  ret i32 0
}
