; PASSES: indvars
; EXPECT: exit 63

@cells = global [4 x i64] [i64 1, i64 2, i64 3, i64 4]

; Nothing is written, so the loop may fail at once. It still names the index that was out of bounds.
define i64 @sum(i64 noundef %length, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %more, %latch ]
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %latch, label %fails
latch:
  %cell = getelementptr i64, ptr @cells, i64 %i
  %value = load i64, ptr %cell
  %more = add i64 %sum, %value
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
fails:
  %code = mul i64 %i, 10
  ret i64 %code
done:
  ret i64 %more
}

; The stores before the failure must happen.
define void @fill(i64 %length, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %latch, label %done
latch:
  %cell = getelementptr i64, ptr @cells, i64 %i
  store i64 8, ptr %cell
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; `for i in a..=b`: only the first iteration can fail the test at the top.
define void @inclusive(i64 %a, i64 %b) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %a, %entry ], [ %next, %latch ]
  %is_empty = icmp ugt i64 %i, %b
  br i1 %is_empty, label %done, label %latch
latch:
  %cell = getelementptr i64, ptr @cells, i64 %i
  store i64 %i, ptr %cell
  %again = icmp ult i64 %i, %b
  %step = zext i1 %again to i64
  %next = add i64 %i, %step
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  %ten = call i64 @sum(i64 4, i64 4)
  %thirty = call i64 @sum(i64 3, i64 4)
  call void @fill(i64 2, i64 4)
  call void @inclusive(i64 3, i64 2)
  call void @inclusive(i64 3, i64 3)
  %twenty_two = call i64 @sum(i64 4, i64 4)
  %forty = add i64 %ten, %thirty
  %most = add i64 %forty, %twenty_two
  %all = add i64 %most, 1
  %status = trunc i64 %all to i32
  ret i32 %status
}
