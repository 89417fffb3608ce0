; PASSES: loop(loop-rotate),loop-mssa(licm)

define void @fill(ptr noalias %cells, ptr %source, i64 %count) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %body, label %done
body:
  %value = load i32, ptr %source
  %cell = getelementptr inbounds i32, ptr %cells, i64 %i
  store i32 %value, ptr %cell
  %next = add nuw i64 %i, 1
  br label %test
done:
  ret void
}
