; PASSES: sccp
; PASSES: instcombine

define { i1, double, double } @flushing(i1 %which) "denormal-fp-math"="preserve-sign" {
  %tiny = select i1 %which, double 0x0000000000000001, double 1.0
  %zero = fcmp oeq double %tiny, 0.0
  %product = fmul double 0x0000000000000001, 0x7FE0000000000000
  %ordinary = fadd double 1.0, 2.0
  %a = insertvalue { i1, double, double } poison, i1 %zero, 0
  %b = insertvalue { i1, double, double } %a, double %product, 1
  %c = insertvalue { i1, double, double } %b, double %ordinary, 2
  ret { i1, double, double } %c
}

define i1 @exact() "denormal-fp-math"="ieee,ieee" {
  %zero = fcmp oeq double 0x0000000000000001, 0.0
  ret i1 %zero
}
