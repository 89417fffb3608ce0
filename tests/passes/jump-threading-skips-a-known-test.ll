; PASSES: jump-threading,simplifycfg

declare void @step(i32)
declare void @other()

define void @flagged(i1 %which) {
  br i1 %which, label %yes, label %no
yes:
  call void @step(i32 1)
  br label %join
no:
  call void @other()
  br label %join
join:
  %flag = phi i32 [ 1, %yes ], [ 0, %no ]
  %set = icmp ne i32 %flag, 0
  br i1 %set, label %extra, label %done
extra:
  call void @step(i32 2)
  br label %done
done:
  ret void
}
