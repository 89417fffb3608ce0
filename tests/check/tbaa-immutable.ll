; VERDICT: unknown

declare void @work()

define i32 @src(ptr %place) {
  %before = load i32, ptr %place, align 4, !tbaa !2
  call void @work()
  %after = load i32, ptr %place, align 4, !tbaa !2
  ret i32 %after
}

define i32 @tgt(ptr %place) {
  %before = load i32, ptr %place, align 4, !tbaa !2
  call void @work()
  ret i32 %before
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0, i64 1}
