; EXPECT: exit 7
; PASSES: gvn
; `%again` gives way to `%cell` while the latch still names it. The search for `%value` must not go round the loop, where
; it is another address, and find the slot uninitialised.

define i32 @main() {
entry:
  %cells = alloca [4 x i32]
  call void @llvm.lifetime.start.p0(ptr %cells)
  br label %loop
loop:
  %above = phi ptr [ %cells, %entry ], [ %next, %latch ]
  %index = phi i64 [ 2, %entry ], [ %lower, %latch ]
  %cell = getelementptr i32, ptr %cells, i64 %index
  %again = getelementptr i32, ptr %cells, i64 %index
  %done = icmp eq i64 %index, 0
  br i1 %done, label %exit, label %latch
exit:
  %value = load i32, ptr %above
  ret i32 %value
latch:
  store i32 7, ptr %again
  %next = getelementptr i32, ptr %again, i64 1
  %lower = sub i64 %index, 1
  br label %loop
}
