; VERDICT: unknown

declare void @use(ptr)

define void @src(ptr %place) {
  store i32 1, ptr %place, align 4
  call void @use(ptr %place)
  ret void
}

define void @tgt(ptr %place) {
  store i32 1, ptr %place, align 4, !alias.scope !2
  call void @use(ptr %place), !noalias !2
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
