; RUN: llc -O2 -o -
; The convention preserves `rax`, so it does not come back with the result's address.

define preserve_mostcc void @fill(ptr sret(i64) %result) nounwind {
  store i64 1, ptr %result
  ret void
}
