; A search keeps the best key in a register, unless the loop may change it.
; PASSES: loop-load-elim
; EXPECT: exit 99

@pairs = global [4 x [2 x i32]] [[2 x i32] [i32 0, i32 3], [2 x i32] [i32 0, i32 9], [2 x i32] [i32 0, i32 4], [2 x i32] [i32 0, i32 7]]

define i32 @reads(ptr %first) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi ptr [ %first, %entry ], [ %chosen, %loop ]
  %at = getelementptr [2 x i32], ptr %first, i64 %i
  %best.key = getelementptr i8, ptr %best, i64 4
  %at.key = getelementptr i8, ptr %at, i64 4
  %old = load i32, ptr %best.key
  %new = load i32, ptr %at.key
  %stays = icmp ugt i32 %old, %new
  %chosen = select i1 %stays, ptr %best, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret i32 %old
}

define i32 @writes(ptr %first) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi ptr [ %first, %entry ], [ %chosen, %loop ]
  %at = getelementptr [2 x i32], ptr %first, i64 %i
  %best.key = getelementptr i8, ptr %best, i64 4
  %at.key = getelementptr i8, ptr %at, i64 4
  %old = load i32, ptr %best.key
  %new = load i32, ptr %at.key
  %stays = icmp ugt i32 %old, %new
  %chosen = select i1 %stays, ptr %best, ptr %at
  store i32 90, ptr %at.key
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret i32 %old
}

define i32 @main() {
  %nine = call i32 @reads(ptr @pairs)
  %ninety = call i32 @writes(ptr @pairs)
  %sum = add i32 %nine, %ninety
  ret i32 %sum
}
