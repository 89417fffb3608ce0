; VERDICT: counterexample
; The mix is a bijection, so exactly one 32-bit x, which appears nowhere in the text, makes the source true.

define i1 @src(i32 noundef %x) {
  %s = lshr i32 %x, 15
  %a = xor i32 %x, %s
  %m = mul i32 %a, 739982445
  %r = icmp eq i32 %m, 1515936861
  ret i1 %r
}

define i1 @tgt(i32 noundef %x) {
  ret i1 false
}
