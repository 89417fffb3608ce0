; A loop behind an unlikely edge is vectorised, unless it leads to a failure. A row of totals is one vector.
; PASSES: loop-vectorize,slp-vectorizer,dce,simplifycfg
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @abort() noreturn

define void @unlikely(ptr %a, i1 %is_full) {
entry:
  br i1 %is_full, label %grown, label %out, !prof !0
grown:
  br label %loop
loop:
  %i = phi i64 [ 0, %grown ], [ %next, %loop ]
  %at = getelementptr i64, ptr %a, i64 %i
  store i64 %i, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 1024
  br i1 %more, label %loop, label %done
done:
  br label %out
out:
  ret void
}

define void @failing(ptr %a, i1 %is_full) {
entry:
  br i1 %is_full, label %grown, label %out, !prof !0
grown:
  br label %loop
loop:
  %i = phi i64 [ 0, %grown ], [ %next, %loop ]
  %at = getelementptr i64, ptr %a, i64 %i
  store i64 %i, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 1024
  br i1 %more, label %loop, label %done
done:
  call void @abort()
  unreachable
out:
  ret void
}

define void @totals(ptr %a, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s0 = phi i32 [ 0, %entry ], [ %t0, %loop ]
  %s1 = phi i32 [ 0, %entry ], [ %t1, %loop ]
  %s2 = phi i32 [ 0, %entry ], [ %t2, %loop ]
  %s3 = phi i32 [ 0, %entry ], [ %t3, %loop ]
  %p0 = getelementptr inbounds [4 x i32], ptr %a, i64 %i, i64 0
  %x0 = load i32, ptr %p0
  %t0 = add i32 %s0, %x0
  %p1 = getelementptr inbounds [4 x i32], ptr %a, i64 %i, i64 1
  %x1 = load i32, ptr %p1
  %t1 = add i32 %s1, %x1
  %p2 = getelementptr inbounds [4 x i32], ptr %a, i64 %i, i64 2
  %x2 = load i32, ptr %p2
  %t2 = add i32 %s2, %x2
  %p3 = getelementptr inbounds [4 x i32], ptr %a, i64 %i, i64 3
  %x3 = load i32, ptr %p3
  %t3 = add i32 %s3, %x3
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %q0 = getelementptr inbounds i32, ptr %out, i64 0
  store i32 %t0, ptr %q0
  %q1 = getelementptr inbounds i32, ptr %out, i64 1
  store i32 %t1, ptr %q1
  %q2 = getelementptr inbounds i32, ptr %out, i64 2
  store i32 %t2, ptr %q2
  %q3 = getelementptr inbounds i32, ptr %out, i64 3
  store i32 %t3, ptr %q3
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 2000}
