; VERDICT: unknown

define i64 @src() {
  %value = call i64 @llvm.read_register.i64(metadata !0)
  ret i64 %value
}

define i64 @tgt() {
  %value = call i64 @llvm.read_register.i64(metadata !1)
  ret i64 %value
}

!0 = !{!"rsp"}
!1 = !{!"rbp"}
