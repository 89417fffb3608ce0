; VERDICT: proved
; Signed and unsigned order agree on operands of the same sign.

define i1 @src(i32 %a, i32 %b) {
  %r = icmp samesign ult i32 %a, %b
  ret i1 %r
}

define i1 @tgt(i32 %a, i32 %b) {
  %r = icmp slt i32 %a, %b
  ret i1 %r
}
