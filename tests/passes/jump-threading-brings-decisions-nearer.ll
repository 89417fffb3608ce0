; PASSES: jump-threading,simplifycfg<no-speculate-blocks>,instcombine,dce

declare void @step(i32)
declare void @hit()

define void @phi_of_comparisons(i1 %which, i32 %x) {
  br i1 %which, label %left, label %right
left:
  call void @step(i32 1)
  %is_zero = icmp eq i32 %x, 0
  br label %join
right:
  call void @step(i32 2)
  %is_large = icmp ugt i32 %x, 9
  br label %join
join:
  %test = phi i1 [ %is_zero, %left ], [ %is_large, %right ]
  br i1 %test, label %yes, label %done
yes:
  call void @hit()
  br label %done
done:
  ret void
}

define void @two_blocks(i1 %first, i1 %second, i32 %x, i32 %y) {
entry:
  br i1 %first, label %split, label %join
split:
  br i1 %second, label %known, label %between
known:
  call void @step(i32 1)
  br label %between
between:
  %inner = phi i32 [ 0, %known ], [ %x, %split ]
  call void @step(i32 2)
  br label %join
join:
  %tag = phi i32 [ %inner, %between ], [ %y, %entry ]
  %is_set = icmp ne i32 %tag, 0
  br i1 %is_set, label %yes, label %done
yes:
  call void @hit()
  br label %done
done:
  ret void
}
