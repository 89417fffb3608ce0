; RUN: llc -o /dev/null

define void @address(double %float) {
  call void asm sideeffect "prefetcht0 ${0:a}", "p"(double %float) ; <- ERROR
  ret void
}
