; A comparison whose constant comes first is turned round, and is then folded by its new predicate.
; PASSES: instcombine
; EXPECT: exit 0

define i1 @zero_below_unsigned(i32 %x) noinline {
  %float = uitofp i32 %x to double
  %less = fcmp olt double 0.0, %float
  ret i1 %less
}

define i1 @zero_above_unsigned(i32 %x) noinline {
  %float = uitofp i32 %x to double
  %greater = fcmp ogt double 0.0, %float
  ret i1 %greater
}

define i1 @infinity_above(double %x) noinline {
  %greater = fcmp ogt double 0x7FF0000000000000, %x
  ret i1 %greater
}

define i1 @minus_infinity_at_least(double %x) noinline {
  %at_least = fcmp uge double 0xFFF0000000000000, %x
  ret i1 %at_least
}

define i32 @main() {
  %a = call i1 @zero_below_unsigned(i32 1)
  %b = call i1 @zero_above_unsigned(i32 1)
  %c = call i1 @infinity_above(double 1.0)
  %d = call i1 @minus_infinity_at_least(double 1.0)
  %true = and i1 %a, %c
  %false = or i1 %b, %d
  %right = icmp ugt i1 %true, %false
  %status = select i1 %right, i32 0, i32 1
  ret i32 %status
}
