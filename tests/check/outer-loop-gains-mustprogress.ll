; VERDICT: unknown
; Wrong. Only the inner loop has promised to end.

define void @src(i1 noundef %c, i1 noundef %d) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %c, label %inner, label %latch, !llvm.loop !0
latch:
  br i1 %d, label %outer, label %done
done:
  ret void
}

define void @tgt(i1 noundef %c, i1 noundef %d) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %c, label %inner, label %latch, !llvm.loop !0
latch:
  br i1 %d, label %outer, label %done, !llvm.loop !1
done:
  ret void
}

!0 = distinct !{!0, !2}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.mustprogress"}
