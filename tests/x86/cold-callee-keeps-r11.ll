; RUN: llc -O2 -o -

define coldcc void @rare() nounwind {
  call void asm sideeffect "", "~{r11},~{rax}"()
  ret void
}
