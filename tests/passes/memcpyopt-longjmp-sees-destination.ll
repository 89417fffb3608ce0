; EXPECT: exit 7
; `@parse` jumps out half done, so it must not be given `%current` itself.

@buffer = global [64 x i64] zeroinitializer, align 16
@fails = global i1 true

declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn nounwind

define void @parse(ptr noalias sret([16 x i32]) captures(none) %result) noinline nounwind {
  store i32 1, ptr %result
  %fails = load volatile i1, ptr @fails
  br i1 %fails, label %jump, label %done
jump:
  call void @longjmp(ptr @buffer, i32 1)
  unreachable
done:
  ret void
}

define i32 @first(ptr captures(none) %record) noinline {
  %field = load i32, ptr %record
  ret i32 %field
}

define i32 @main() {
  %current = alloca [16 x i32]
  %temporary = alloca [16 x i32]
  store i32 7, ptr %current
  %jumped = call i32 @_setjmp(ptr @buffer)
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %attempt, label %done
attempt:
  call void @parse(ptr sret([16 x i32]) %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %current, ptr align 4 %temporary, i64 64, i1 false)
  br label %done
done:
  %status = call i32 @first(ptr %current)
  ret i32 %status
}
