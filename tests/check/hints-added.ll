; VERDICT: proved
; Right. They change nothing that a program can tell.

define i8 @src(ptr %p, i1 %c) {
  %x = load i8, ptr %p
  %r = select i1 %c, i8 %x, i8 0
  ret i8 %r
}

define i8 @tgt(ptr %p, i1 %c) cold noinline {
  %x = load i8, ptr %p, !nontemporal !0
  %r = select i1 %c, i8 %x, i8 0, !prof !1
  ret i8 %r
}

!0 = !{i32 1}
!1 = !{!"branch_weights", i32 1, i32 9}
