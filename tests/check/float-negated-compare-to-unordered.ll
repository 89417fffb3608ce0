; VERDICT: proved
; "Not ordered-less" is "unordered or greater-or-equal", NaN included.

define i1 @src(double noundef %a, double noundef %b) {
  %less = fcmp olt double %a, %b
  %r = xor i1 %less, true
  ret i1 %r
}

define i1 @tgt(double noundef %a, double noundef %b) {
  %r = fcmp uge double %a, %b
  ret i1 %r
}
