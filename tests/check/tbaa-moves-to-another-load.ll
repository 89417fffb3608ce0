; VERDICT: unknown
; Wrong. The last load reads what was stored as a float.

define i32 @src(ptr %p, i32 %x) {
  %before = load i32, ptr %p, !tbaa !0
  store i32 %x, ptr %p, !tbaa !3
  %after = load i32, ptr %p, !tbaa !3
  %r = add i32 %before, %after
  ret i32 %r
}

define i32 @tgt(ptr %p, i32 %x) {
  %before = load i32, ptr %p, !tbaa !0
  store i32 %x, ptr %p, !tbaa !3
  %after = load i32, ptr %p, !tbaa !0
  %r = add i32 %before, %after
  ret i32 %r
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
!3 = !{!4, !4, i64 0}
!4 = !{!"float", !2, i64 0}
