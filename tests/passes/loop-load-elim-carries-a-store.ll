; PASSES: loop-load-elim
; EXPECT: exit 25

@numbers = global [5 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5]

define void @prefix(ptr %array, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  %before = getelementptr i32, ptr %at, i64 -1
  %previous = load i32, ptr %before
  %own = load i32, ptr %at
  %sum = add i32 %previous, %own
  store i32 %sum, ptr %at
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A later store may change the value.
define void @clobbered(ptr %array, ptr %other, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  %before = getelementptr i32, ptr %at, i64 -1
  %previous = load i32, ptr %before
  store i32 %previous, ptr %at
  store i32 10, ptr %other
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  %second = getelementptr i32, ptr @numbers, i64 1
  %third = getelementptr i32, ptr @numbers, i64 2
  %last = getelementptr i32, ptr @numbers, i64 4
  call void @prefix(ptr @numbers, i64 5)
  call void @clobbered(ptr @numbers, ptr %second, i64 3)
  %fifteen = load i32, ptr %last
  %ten = load i32, ptr %third
  %status = add i32 %fifteen, %ten
  ret i32 %status
}
