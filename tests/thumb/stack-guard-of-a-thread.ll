; RUN: llc -mtriple=thumbv7-linux-gnueabihf -o -
define ptr @guard() nounwind {
  %guard = call ptr @llvm.stackguard()
  ret ptr %guard
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"stack-protector-guard", !"tls"}
!1 = !{i32 1, !"stack-protector-guard-offset", i32 1296}
