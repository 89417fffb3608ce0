; Doubles a number until it is no longer positive. `nsw` promises that this never happens: try `bezoar run`.

define i32 @main() {
entry:
  br label %loop

loop:
  %number = phi i32 [ 1, %entry ], [ %twice, %loop ]
  %twice = add nsw i32 %number, %number
  %is_positive = icmp sgt i32 %twice, 0
  br i1 %is_positive, label %loop, label %done

done:
  ret i32 0
}
