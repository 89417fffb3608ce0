; VERDICT: counterexample

define i32 @src() {
entry:
  %array = alloca [2 x i32], align 4
  %second = getelementptr i8, ptr %array, i64 4
  store i32 1, ptr %array, align 4
  store i32 2, ptr %second, align 4
  br label %loop
loop:
  %cursor = phi ptr [ %array, %entry ], [ %next, %loop ]
  %index = phi i32 [ 0, %entry ], [ %count, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %element = load i32, ptr %cursor, align 4
  %total = add i32 %sum, %element
  %next = getelementptr i8, ptr %cursor, i64 4
  %count = add i32 %index, 1
  %is_done = icmp eq i32 %count, 2
  br i1 %is_done, label %exit, label %loop
exit:
  ret i32 %total
}

define i32 @tgt() {
entry:
  %array = alloca [2 x i32], align 4
  %second = getelementptr i8, ptr %array, i64 4
  store i32 100, ptr %array, align 4
  store i32 2, ptr %second, align 4
  br label %loop
loop:
  %cursor = phi ptr [ %array, %entry ], [ %next, %loop ]
  %index = phi i32 [ 0, %entry ], [ %count, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %element = load i32, ptr %cursor, align 4
  %total = add i32 %sum, %element
  %next = getelementptr i8, ptr %cursor, i64 4
  %count = add i32 %index, 1
  %is_done = icmp eq i32 %count, 2
  br i1 %is_done, label %exit, label %loop
exit:
  ret i32 %total
}
