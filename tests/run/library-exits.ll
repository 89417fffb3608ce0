; EXPECT: exit 3
; STDOUT: cleanup
; `errx` never comes back, and a key's destructor outlives the run.

@text = constant [8 x i8] c"cleanup\00"
@key = global i32 0

declare i32 @atexit(ptr)
declare i32 @puts(ptr)
declare void @errx(i32, ptr, ...)
declare i32 @pthread_key_create(ptr, ptr)
declare i32 @pthread_setspecific(i32, ptr)

define void @say() {
  call i32 @puts(ptr @text)
  ret void
}

define i32 @main() {
  call i32 @pthread_key_create(ptr @key, ptr @say)
  %key = load i32, ptr @key
  call i32 @pthread_setspecific(i32 %key, ptr @text)
  call i32 @atexit(ptr @say)
  call void (i32, ptr, ...) @errx(i32 3, ptr null)
  unreachable
}
