; RUN: opt -disable-output -O2
; None of these loops has a counter, so their empty blocks could all be bypassed. Each outer loop still gets its warning.

declare i1 @again()

define void @inner_header_leaves_to_the_outer() {
entry:
  br label %outer
outer:
  %a = call i1 @again()
  br i1 %a, label %inner, label %done
inner:
  %b = call i1 @again()
  br i1 %b, label %inner.latch, label %outer.latch
inner.latch:
  call i1 @again()
  br label %inner, !llvm.loop !2
outer.latch:
  br label %outer, !llvm.loop !0
done:
  ret void
}

define void @inner_latch_leaves_to_the_outer() {
entry:
  br label %outer
outer:
  %a = call i1 @again()
  br i1 %a, label %inner, label %done
inner:
  %b = call i1 @again()
  br i1 %b, label %inner, label %outer.latch, !llvm.loop !2
outer.latch:
  br label %outer, !llvm.loop !0
done:
  ret void
}

define void @headers_follow_each_other() {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %a = call i1 @again()
  br i1 %a, label %inner, label %outer.latch, !llvm.loop !2
outer.latch:
  %b = call i1 @again()
  br i1 %b, label %outer, label %done, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.distribute.enable", i1 true}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.mustprogress"}
