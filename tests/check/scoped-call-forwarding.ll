; VERDICT: unknown

declare void @work()

define i32 @src(ptr %place) {
  store i32 1, ptr %place, align 4, !alias.scope !2
  call void @work(), !noalias !2
  %value = load i32, ptr %place, align 4, !alias.scope !2
  ret i32 %value
}

define i32 @tgt(ptr %place) {
  store i32 1, ptr %place, align 4, !alias.scope !2
  call void @work(), !noalias !2
  ret i32 1
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
