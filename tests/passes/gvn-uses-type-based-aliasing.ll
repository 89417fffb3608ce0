; PASSES: gvn

define i32 @apart(ptr %count, ptr %weight) {
  store i32 1, ptr %count, !tbaa !3
  store float 2.0, ptr %weight, !tbaa !4
  %result = load i32, ptr %count, !tbaa !3
  ret i32 %result
}

!0 = !{!"types"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
