; PASSES: sroa,licm
; An array's descriptor is copied before each access. The loads that the copy is split into keep its tag, and leave the loop.
@array = global { ptr, i64 } zeroinitializer

define void @fill(i64 %n) {
entry:
  %copy = alloca { ptr, i64 }
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @array, i64 16, i1 false), !tbaa !4
  %base = load ptr, ptr %copy, !tbaa !4
  %at = getelementptr double, ptr %base, i64 %i
  store double 1.0, ptr %at, !tbaa !5
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

!0 = !{!"root"}
!1 = !{!"anything", !0, i64 0}
!2 = !{!"descriptor", !1, i64 0}
!3 = !{!"data", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
