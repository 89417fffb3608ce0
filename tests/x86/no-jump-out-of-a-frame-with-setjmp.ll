; EXPECT: exit 42
; The callee jumps back into the frame, which therefore has to stay.

@buffer = global [32 x i64] zeroinitializer

declare i32 @_setjmp(ptr) returns_twice
declare i32 @longjmp(ptr, i32)

define i32 @main() nounwind {
  %result = call i32 @_setjmp(ptr @buffer)
  %is_first = icmp eq i32 %result, 0
  br i1 %is_first, label %first, label %second
first:
  %never = tail call i32 @longjmp(ptr @buffer, i32 42)
  ret i32 %never
second:
  ret i32 %result
}
