; VERDICT: counterexample

declare void @use(i32)

define void @src(i32 %input) {
entry:
  %frozen = freeze i32 %input
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %count, %loop ]
  call void @use(i32 %frozen)
  %count = add i32 %index, 1
  %is_done = icmp eq i32 %count, 2
  br i1 %is_done, label %exit, label %loop
exit:
  ret void
}

define void @tgt(i32 %input) {
entry:
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %count, %loop ]
  %frozen = freeze i32 %input
  call void @use(i32 %frozen)
  %count = add i32 %index, 1
  %is_done = icmp eq i32 %count, 2
  br i1 %is_done, label %exit, label %loop
exit:
  ret void
}
