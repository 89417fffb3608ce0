; PASSES: sroa

declare void @drop(ptr)
declare void @work(i64)
declare void @_longjmp(ptr, i32) noreturn
declare i32 @_setjmp(ptr) returns_twice

define i64 @only_the_pad_needs_memory(i64 %count) personality ptr null {
entry:
  %pair = alloca [2 x i64], align 8
  %second = getelementptr i8, ptr %pair, i64 8
  store i64 1, ptr %pair
  store i64 %count, ptr %second
  invoke void @work(i64 %count) to label %done unwind label %pad
done:
  %value = load i64, ptr %second
  ret i64 %value
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @drop(ptr %second)
  %left = load i64, ptr %pair
  call void @work(i64 %left)
  resume { ptr, i32 } %exception
}

define void @used_in_a_later_block(i1 %fails) {
entry:
  %slot = alloca i64
  store i64 1, ptr %slot
  br i1 %fails, label %failure, label %done
done:
  ret void
failure:
  call void @drop(ptr %slot)
  br label %later
later:
  %value = load i64, ptr %slot
  call void @work(i64 %value)
  unreachable
}

define i64 @used_after_a_longjmp(ptr %buffer) {
entry:
  %slot = alloca i64
  store i64 1, ptr %slot
  %status = call i32 @_setjmp(ptr %buffer)
  %is_first = icmp eq i32 %status, 0
  br i1 %is_first, label %failure, label %done
done:
  %value = load i64, ptr %slot
  ret i64 %value
failure:
  call void @drop(ptr %slot)
  call void @_longjmp(ptr %buffer, i32 1)
  unreachable
}
