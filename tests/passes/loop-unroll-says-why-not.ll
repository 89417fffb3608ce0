; RUN: opt -disable-output -passes=loop-unroll -pass-remarks=unroll -pass-remarks-missed=unroll
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i64)
declare void @barrier() convergent

define void @counted(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %counted.done
counted.done:
  ret void
}

define void @constant(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, 4
  br i1 %again, label %loop, label %constant.done
constant.done:
  ret void
}

define void @multiple(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, 800
  br i1 %again, label %loop, label %multiple.done
multiple.done:
  ret void
}

define void @calls(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %calls.done
calls.done:
  ret void
}

define void @cold(ptr %p, i64 noundef %n) cold {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %cold.done
cold.done:
  ret void
}

define void @small(ptr %p, i64 noundef %n) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %small.done
small.done:
  ret void
}

define void @convergent(ptr %p, i64 noundef %n) convergent {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @barrier()
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, 2
  br i1 %again, label %loop, label %convergent.done
convergent.done:
  ret void
}

define void @uncounted(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %end = load volatile i64, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %end
  br i1 %again, label %loop, label %uncounted.done
uncounted.done:
  ret void
}

define void @vectorised(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %vectorised.done, !llvm.loop !0
vectorised.done:
  ret void
}

define void @seldom(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %seldom.done, !llvm.loop !2
seldom.done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.isvectorized", i32 1}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.estimated_trip_count", i32 3}
