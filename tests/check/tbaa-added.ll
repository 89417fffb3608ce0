; VERDICT: unknown

define i32 @src(ptr %first, ptr %second) {
  store float 1.0, ptr %first, align 4
  %value = load i32, ptr %second, align 4
  ret i32 %value
}

define i32 @tgt(ptr %first, ptr %second) {
  store float 1.0, ptr %first, align 4, !tbaa !4
  %value = load i32, ptr %second, align 4, !tbaa !3
  ret i32 %value
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
