; Where `%stay` is false, the inner loop is gone, and so is its id.
; PASSES: simple-loop-unswitch
define void @f(ptr %p, i1 %stay) {
entry:
  br label %outer
outer:
  br i1 %stay, label %mark, label %inner
mark:
  store i1 true, ptr %p
  br label %inner
inner:
  %more = load volatile i1, ptr %p
  %again = and i1 %more, %stay
  br i1 %again, label %inner, label %latch, !llvm.loop !0
latch:
  br i1 %stay, label %outer, label %exit, !llvm.loop !1
exit:
  ret void
}

!0 = distinct !{!0, !2}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.unroll.disable"}
