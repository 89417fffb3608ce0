; VERDICT: unknown

define void @src(i1 noundef %spins) {
entry:
  br label %loop
loop:
  br i1 %spins, label %loop, label %exit
exit:
  ret void
}

define void @tgt(i1 noundef %spins) {
entry:
  br label %loop
loop:
  br i1 %spins, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
