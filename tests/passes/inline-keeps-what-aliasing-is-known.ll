; PASSES: inline
@kept = global ptr null

; `other` may be based on `lent` once that has escaped, but never on `to`.
define internal void @exclusive(ptr noalias %to, ptr noalias %lent, i1 %again) {
entry:
  store ptr %lent, ptr @kept
  br label %loop
loop:
  %other = load ptr, ptr @kept
  %x = load i32, ptr %lent
  store i32 %x, ptr %to
  store i32 %x, ptr %other
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define void @parameters_become_scopes(ptr %p, ptr %q, i1 %again) {
  call void @exclusive(ptr %p, ptr %q, i1 %again)
  ret void
}

define internal void @scoped(ptr %p, ptr %q) {
  %x = load i32, ptr %p, !alias.scope !2
  store i32 %x, ptr %q, !noalias !2
  ret void
}

define void @each_call_has_its_own_scopes(ptr %p, ptr %q) {
  call void @scoped(ptr %p, ptr %q)
  call void @scoped(ptr %q, ptr %p)
  ret void
}

define internal void @plain(ptr %p) {
  store i32 0, ptr %p, !llvm.access.group !3
  ret void
}

define void @call_passes_on_its_metadata(ptr %p) {
  call void @plain(ptr %p), !noalias !2, !llvm.access.group !4
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
!3 = distinct !{}
!4 = distinct !{}
