; VERDICT: unknown
; Wrong. `sideeffect` counts, whatever the attributes say.

define void @src() {
  call void asm sideeffect "nop", ""() memory(none) nounwind willreturn
  ret void
}

define void @tgt() {
  ret void
}
