; RUN: llc -o /dev/null

define void @second_only(double %value) {
  call void asm sideeffect "fxch", "u"(double %value) ; <- ERROR
  ret void
}
