; PASSES: instcombine
; Each of these is false for all inputs, down to `negative_integer`.
define i1 @below_and_above(i32 %a, i32 %b) {
  %below = icmp slt i32 %a, %b
  %above = icmp sgt i32 %a, %b
  %both = and i1 %below, %above
  ret i1 %both
}
define i1 @same_and_different(float %a, float %b) {
  %same = fcmp oeq float %a, %b
  %different = fcmp une float %a, %b
  %both = and i1 %same, %different
  ret i1 %both
}
define i1 @negative_magnitude(double %a) {
  %magnitude = call double @llvm.fabs.f64(double %a)
  %negative = fcmp olt double %magnitude, 0.0
  ret i1 %negative
}
define i1 @past_infinity(double %a) {
  %past = fcmp ogt double %a, 0x7FF0000000000000
  ret i1 %past
}
define i1 @equals_nan(double %a) {
  %equal = fcmp oeq double %a, 0x7FF8000000000000
  ret i1 %equal
}
define i1 @outside_both_bounds(double %a) {
  %low = fcmp olt double %a, 1.0
  %high = fcmp oge double %a, 2.0
  %both = and i1 %low, %high
  ret i1 %both
}
define i1 @negative_distance(float %a, float %b) {
  %x = fmul float %a, %a
  %y = fmul float %b, %b
  %sum = fadd float %x, %y
  %negative = fcmp olt float %sum, 0.0
  ret i1 %negative
}
define i1 @large_byte(i8 %a) {
  %x = sitofp i8 %a to x86_fp80
  %large = fcmp ugt x86_fp80 %x, 0xK4008FA00000000000000
  ret i1 %large
}
define i1 @negative_integer(i64 %a) {
  %x = uitofp i64 %a to float
  %negative = fcmp ult float %x, 0.0
  ret i1 %negative
}

; One comparison is left of each of these.
define i1 @tighter_bound(double %a) {
  %loose = fcmp ult double %a, 2.0
  %tight = fcmp nnan ole double %a, 1.0
  %both = select i1 %loose, i1 %tight, i1 false
  ret i1 %both
}
define i1 @any_number(double %a) {
  %low = fcmp olt double %a, 2.0
  %high = fcmp ogt double %a, 1.0
  %either = or i1 %low, %high
  ret i1 %either
}

; These stay.
define i1 @between(double %a) {
  %low = fcmp ogt double %a, 1.0
  %high = fcmp olt double %a, 2.0
  %both = and i1 %low, %high
  ret i1 %both
}
define i1 @root_may_be_nan(double %a) {
  %root = call double @llvm.sqrt.f64(double %a)
  %natural = fcmp oge double %root, 0.0
  ret i1 %natural
}
define i1 @integer_may_round_to_infinity(i16 %a) {
  %x = uitofp i16 %a to half
  %infinite = fcmp oeq half %x, 0xH7C00
  ret i1 %infinite
}
define i1 @bound_may_be_flushed(float %a) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %magnitude = call float @llvm.fabs.f32(float %a)
  %above = fcmp ugt float %magnitude, 0xB6A0000000000000
  ret i1 %above
}
