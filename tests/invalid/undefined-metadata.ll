; RUN: verify
define i8 @flag(ptr %p) {
entry:
  %v = load i8, ptr %p, !range !1  ; <- ERROR
  ret i8 %v
}

!0 = !{i8 0, i8 2}
