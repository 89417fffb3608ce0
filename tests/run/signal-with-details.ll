; EXPECT: exit 10
; A handler for `SA_SIGINFO` is told the signal a second time, and `sigaction` gives its flags back.

%action = type { ptr, [16 x i64], i32, ptr }
@action = constant %action { ptr @handler, [16 x i64] zeroinitializer, i32 4, ptr null }
@seen = global i32 0

declare i32 @sigaction(i32, ptr, ptr)
declare i32 @raise(i32)

define void @handler(i32 noundef %signal, ptr noundef %details, ptr noundef %context) {
  %number = load i32, ptr %details
  store volatile i32 %number, ptr @seen
  ret void
}

define i32 @main() {
  %old = alloca %action
  call i32 @sigaction(i32 10, ptr @action, ptr null)
  call i32 @raise(i32 10)
  call i32 @sigaction(i32 10, ptr null, ptr %old)
  %field = getelementptr %action, ptr %old, i32 0, i32 2
  %flags = load i32, ptr %field
  %bit = and i32 %flags, 4
  %is_kept = icmp ne i32 %bit, 0
  %seen = load volatile i32, ptr @seen
  %status = select i1 %is_kept, i32 %seen, i32 1
  ret i32 %status
}
