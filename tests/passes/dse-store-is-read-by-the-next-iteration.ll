; EXPECT: exit 6
; PASSES: dse
; Within one iteration, cells[i] and cells[i + 1] are apart. The next iteration reads what this one wrote.
define i32 @main() {
entry:
  %cells = alloca [8 x i32]
  store i32 0, ptr %cells
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %from = getelementptr inbounds i32, ptr %cells, i64 %i
  %value = load i32, ptr %from
  %done = icmp eq i64 %i, 6
  br i1 %done, label %exit, label %body
body:
  %next = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %cells, i64 %next
  %more = add i32 %value, 1
  store i32 %more, ptr %to
  br label %loop
exit:
  ret i32 %value
}
