; EXPECT: exit 6

declare ptr @signal(i32, ptr)
declare void @abort()
declare void @_exit(i32)

define void @handler(i32 %signal) {
  call void @_exit(i32 %signal)
  unreachable
}

define i32 @main() {
  call ptr @signal(i32 6, ptr @handler)
  call void @abort()
  unreachable
}
