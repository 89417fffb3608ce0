; PASSES: simplifycfg
; Overflow only makes poison, and select passes on only the arm it picks, so the flag may stay.

define i32 @maybe_sum(i1 %wanted, i32 %a, i32 %b) {
entry:
  br i1 %wanted, label %add, label %join
add:
  %sum = add nuw i32 %a, %b
  br label %join
join:
  %result = phi i32 [ %sum, %add ], [ 0, %entry ]
  ret i32 %result
}
