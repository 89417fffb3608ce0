; VERDICT: unknown
; Wrong. It counts on every kind of access.

define void @src(ptr %p) {
  store volatile i32 0, ptr %p
  ret void
}

define void @tgt(ptr %p) {
  store volatile i32 0, ptr %p, !tbaa !0
  ret void
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
