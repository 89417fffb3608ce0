; RUN: run
; `error` ends the process from inside the C library. The exit handlers are still checked.

@error_print_progname = external global ptr
@empty = constant [1 x i8] zeroinitializer

declare i32 @atexit(ptr)
declare void @error(i32, i32, ptr, ...)

define void @say_nothing() {
  ret void
}

define void @handler() {
  store i32 0, ptr null ; <- ERROR
  ret void
}

define i32 @main() {
  store ptr @say_nothing, ptr @error_print_progname
  call i32 @atexit(ptr @handler)
  call void (i32, i32, ptr, ...) @error(i32 3, i32 0, ptr @empty)
  unreachable
}
