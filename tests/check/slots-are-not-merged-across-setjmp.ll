; VERDICT: unknown
; When `@h` jumps back, the source returns 1, since it never changes `%a` after `setjmp`. The target has, and returns 2 (C11
; 7.13.2.1; Language Reference, `returns_twice`).

declare i32 @_setjmp(ptr) returns_twice
declare void @h() noreturn
@g = global i32 0

define i32 @src(ptr %b) {
e:
  %a = alloca i32
  %c = alloca i32
  store i32 1, ptr %a
  %r = call i32 @_setjmp(ptr %b) returns_twice
  %z = icmp eq i32 %r, 0
  br i1 %z, label %first, label %again
first:
  store i32 2, ptr %c
  call void @h()
  unreachable
again:
  %v = load i32, ptr %a
  ret i32 %v
}

define i32 @tgt(ptr %b) {
e:
  %a = alloca i32
  store i32 1, ptr %a
  %r = call i32 @_setjmp(ptr %b) returns_twice
  %z = icmp eq i32 %r, 0
  br i1 %z, label %first, label %again
first:
  store i32 2, ptr %a
  call void @h()
  unreachable
again:
  %v = load i32, ptr %a
  ret i32 %v
}
