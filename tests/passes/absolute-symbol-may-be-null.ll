; PASSES: instcombine

@flags = external global i8, !absolute_symbol !{i64 0, i64 256}

define i1 @is_zero() {
  %is_zero = icmp eq ptr @flags, null
  ret i1 %is_zero
}
