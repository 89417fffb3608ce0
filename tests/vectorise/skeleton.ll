; The blocks around a vector loop, and the metadata that it keeps. A constant count needs no tests and no scalar loop.
; PASSES: loop-vectorize<force-width=4;force-interleave=1>,dce,simplifycfg
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; The sum is needed after the loop.
define i64 @checked(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, !tbaa !0, !range !3
  %x.to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %x.to, !tbaa !0
  %new = add nsw i32 %sum, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = zext i32 %new to i64
  ret i64 %result
}

; Its scope holds within one iteration only, so it needs a check and is dropped.
define i64 @scoped(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, !alias.scope !4
  %x.to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %x.to, !noalias !4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %done
done:
  ret i64 0
}

; It works in place.
define i64 @replaced(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add nsw i32 %x, 1
  %y.to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %y.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %done
done:
  ret i64 0
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"types"}
!3 = !{i32 0, i32 100}
!4 = !{!5}
!5 = distinct !{!5, !6}
!6 = distinct !{!6}
