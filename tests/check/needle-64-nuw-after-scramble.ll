; VERDICT: counterexample
; The added nuw overflows for exactly one 64-bit x, the one that scrambles to all ones.

define i64 @src(i64 noundef %x) {
  %a = add i64 %x, 6510615555426900571
  %s = lshr i64 %a, 23
  %b = xor i64 %a, %s
  %k = xor i64 %b, 1311768467294899695
  %r = add i64 %k, 1
  ret i64 %r
}

define i64 @tgt(i64 noundef %x) {
  %a = add i64 %x, 6510615555426900571
  %s = lshr i64 %a, 23
  %b = xor i64 %a, %s
  %k = xor i64 %b, 1311768467294899695
  %r = add nuw i64 %k, 1
  ret i64 %r
}
