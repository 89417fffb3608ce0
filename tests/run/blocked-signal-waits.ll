; EXPECT: exit 10
; No thread of ours may take a signal that the program has blocked.

@set = constant [16 x i64] [i64 512, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0]

declare i32 @sigprocmask(i32, ptr, ptr)
declare i32 @getpid()
declare i32 @kill(i32, i32)
declare i32 @sigwait(ptr, ptr)

define i32 @main() {
  %signal = alloca i32
  call i32 @sigprocmask(i32 0, ptr @set, ptr null)
  %process = call i32 @getpid()
  call i32 @kill(i32 %process, i32 10)
  call i32 @sigwait(ptr @set, ptr %signal)
  %number = load i32, ptr %signal
  ret i32 %number
}
