; RUN: verify
define i32 @is_zero(i32 %x) {
entry:
  %c = icmp eq i32 %x, 0
  ret i1 %c  ; <- ERROR
}
