; VERDICT: unknown

@a = external global i8, !absolute_symbol !0
!0 = !{i64 0, i64 256}

define i1 @src() {
  %a = icmp eq ptr @a, null
  ret i1 %a
}

define i1 @tgt() {
  ret i1 false
}
