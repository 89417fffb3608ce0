; RUN: llc -O2 -mattr=+avx -o -

define preserve_allcc void @clobbers() nounwind {
  call void asm sideeffect "", "~{xmm3}"()
  ret void
}
