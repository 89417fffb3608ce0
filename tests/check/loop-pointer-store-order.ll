; VERDICT: counterexample

define i32 @src() {
entry:
  %slot = alloca i32, align 4
  store i32 0, ptr %slot, align 4
  br label %loop
loop:
  %cursor = phi ptr [ %slot, %entry ], [ %next, %loop ]
  store i32 7, ptr %cursor, align 4
  %value = load i32, ptr %slot, align 4
  %next = getelementptr i8, ptr %cursor, i64 4
  %goes_on = icmp eq i32 %value, 99
  br i1 %goes_on, label %loop, label %exit
exit:
  ret i32 %value
}

define i32 @tgt() {
entry:
  %slot = alloca i32, align 4
  store i32 0, ptr %slot, align 4
  br label %loop
loop:
  %cursor = phi ptr [ %slot, %entry ], [ %next, %loop ]
  %value = load i32, ptr %slot, align 4
  store i32 7, ptr %cursor, align 4
  %next = getelementptr i8, ptr %cursor, i64 4
  %goes_on = icmp eq i32 %value, 99
  br i1 %goes_on, label %loop, label %exit
exit:
  ret i32 %value
}
