; PASSES: loop-rotate,indvars

define void @number(ptr %array, i32 %count) {
entry:
  br label %test
test:
  %index = phi i32 [ 0, %entry ], [ %next, %body ]
  %again = icmp slt i32 %index, %count
  br i1 %again, label %body, label %done
body:
  %wide = sext i32 %index to i64
  %place = getelementptr i32, ptr %array, i64 %wide
  store i32 %index, ptr %place
  %next = add nsw i32 %index, 1
  br label %test, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}
