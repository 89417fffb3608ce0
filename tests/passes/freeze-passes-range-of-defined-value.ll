; PASSES: sccp
; %n cannot be poison, so the range holds after the freeze. LLVM 22's SCCP misses this.

define i1 @above(i32 noundef %n, ptr %seen) {
  %low = and i32 %n, 7
  %steady = freeze i32 %low
  store i32 %steady, ptr %seen
  %above = icmp ugt i32 %steady, 7
  ret i1 %above
}
