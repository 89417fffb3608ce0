; PASSES: loop(indvars)

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

define void @clear(ptr %cells) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = sext i32 %i to i64
  %cell = getelementptr inbounds i32, ptr %cells, i64 %index
  store volatile i32 0, ptr %cell
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, 1000
  br i1 %more, label %loop, label %done
done:
  ret void
}
