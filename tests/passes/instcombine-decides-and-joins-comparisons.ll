; PASSES: instcombine

declare void @use(i1)

define void @floats(double %x, double %y) {
  %size = call double @llvm.fabs.f64(double %x)
  %negative = fcmp olt double %size, 0.0
  call void @use(i1 %negative)
  %natural = fcmp oge double %size, 0.0 ; stays: it may be a NaN
  call void @use(i1 %natural)
  %huge = fcmp ogt double %x, 0x7FF0000000000000
  call void @use(i1 %huge)
  %unequal = fcmp une double 0x7FF8000000000000, %x
  call void @use(i1 %unequal)
  %less = fcmp olt double %x, %y
  %more = fcmp nnan olt double %y, %x
  %differ = select i1 %less, i1 true, i1 %more
  call void @use(i1 %differ)
  ret void
}

define void @integers(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  %more = icmp slt i32 %y, %x
  %both = select i1 %less, i1 %more, i1 false
  call void @use(i1 %both)
  %above = icmp ugt i32 %x, %y
  %mixed = and i1 %less, %above ; stays: signed and unsigned orders may differ
  call void @use(i1 %mixed)
  %small = icmp slt i32 %x, 1
  %below = add nsw i32 %x, -1
  %fits = icmp ult i32 %below, -1
  %either = select i1 %small, i1 true, i1 %fits
  call void @use(i1 %either)
  ret void
}
