; VERDICT: proved
; Freezing b stops its poison from reaching the result when a is true.

define i1 @src(i1 %a, i1 %b) {
  %r = select i1 %a, i1 true, i1 %b
  ret i1 %r
}

define i1 @tgt(i1 %a, i1 %b) {
  %f = freeze i1 %b
  %r = or i1 %a, %f
  ret i1 %r
}
