; PASSES: sccp
; If %n is poison, so is %low, and the freeze may then be any value at all.

define i1 @above(i32 %n, ptr %seen) {
  %low = and i32 %n, 7
  %steady = freeze i32 %low
  store i32 %steady, ptr %seen
  %above = icmp ugt i32 %steady, 7
  ret i1 %above
}
