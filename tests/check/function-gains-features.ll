; VERDICT: unknown
; Wrong. The target may use instructions that the machine lacks.

define void @src() {
  ret void
}

define void @tgt() "target-features"="+avx2" {
  ret void
}
