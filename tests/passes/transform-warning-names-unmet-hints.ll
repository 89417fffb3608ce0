; RUN: opt -disable-output -O1
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i64)

define void @not_constant(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %not_constant.done, !llvm.loop !0
not_constant.done:
  ret void
}

define void @followed(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, 3
  br i1 %again, label %loop, label %followed.done, !llvm.loop !0
followed.done:
  ret void
}

define void @makes_calls(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %makes_calls.done, !llvm.loop !2
makes_calls.done:
  ret void
}

define void @jammed(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %jammed.done, !llvm.loop !4
jammed.done:
  ret void
}

define void @pipelined(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %pipelined.done, !llvm.loop !6
pipelined.done:
  ret void
}

define void @asks_for_nothing(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %asks_for_nothing.done, !llvm.loop !8
asks_for_nothing.done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.full"}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.vectorize.enable", i1 true}
!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.unroll_and_jam.count", i32 2}
!6 = distinct !{!6, !7}
!7 = !{!"llvm.loop.pipeline.initiationinterval", i32 4}
!8 = distinct !{!8, !9, !10}
!9 = !{!"llvm.loop.pipeline.disable", i1 true}
!10 = !{!"llvm.loop.distribute.enable", i1 false}
