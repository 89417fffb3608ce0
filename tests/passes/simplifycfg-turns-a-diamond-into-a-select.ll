; PASSES: simplifycfg

define i32 @pick(i1 %which, i32 %a, i32 %b) {
  br i1 %which, label %yes, label %no
yes:
  br label %join
no:
  br label %join
join:
  %result = phi i32 [ %a, %yes ], [ %b, %no ]
  ret i32 %result
}
