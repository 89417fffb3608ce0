; VERDICT: unknown

define double @src(double %number) {
  %result = call double @llvm.log.f64(double %number)
  ret double %result
}

define double @tgt(double %number) {
  %result = call nnan ninf double @llvm.log.f64(double %number)
  ret double %result
}
