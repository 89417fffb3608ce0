; RUN: llc -o /dev/null

define void @pair(i128 %pair) {
  call void asm sideeffect "", "{r15}"(i128 %pair) ; <- ERROR
  ret void
}
