; EXPECT: exit 7
; The handler comes before the escape in the text, but runs after it.

@buffer = global [64 x i64] zeroinitializer, align 16
@registered = global ptr null

declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn

define void @work(ptr %place) noinline {
  store volatile ptr %place, ptr @registered
  call void @longjmp(ptr @buffer, i32 1)
  unreachable
}

define void @recover() noinline {
  %place = load volatile ptr, ptr @registered
  store i32 7, ptr %place
  ret void
}

define i32 @main() {
  %status = alloca i32
  %jumped = call i32 @_setjmp(ptr @buffer)
  %has_jumped = icmp ne i32 %jumped, 0
  br i1 %has_jumped, label %handler, label %first
handler:
  store i32 1, ptr %status
  call void @recover()
  %result = load i32, ptr %status
  ret i32 %result
first:
  call void @work(ptr %status)
  ret i32 0
}
