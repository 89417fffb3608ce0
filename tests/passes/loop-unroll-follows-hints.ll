; PASSES: loop-unroll,simplifycfg
; These loops make calls, so only their hints get them unrolled.
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i64)

define void @by_three(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %by_three.done, !llvm.loop !0
by_three.done:
  ret void
}

define void @even_count(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, 100
  br i1 %again, label %loop, label %even_count.done, !llvm.loop !2
even_count.done:
  ret void
}

define void @without_remainder(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %without_remainder.done, !llvm.loop !4
without_remainder.done:
  ret void
}

define void @with_followups(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %with_followups.done, !llvm.loop !6
with_followups.done:
  ret void
}

define void @forbidden(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, 2
  br i1 %again, label %loop, label %forbidden.done, !llvm.loop !11
forbidden.done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 3}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.count", i32 2}
!4 = distinct !{!4, !3, !5}
!5 = !{!"llvm.loop.unroll.runtime.disable"}
!6 = distinct !{!6, !3, !7, !9}
!7 = !{!"llvm.loop.unroll.followup_all", !8}
!8 = !{!"llvm.loop.unroll.disable"}
!9 = !{!"llvm.loop.unroll.followup_remainder", !10}
!10 = !{!"llvm.loop.mustprogress"}
!11 = distinct !{!11, !8}
