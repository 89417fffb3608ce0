; The register after `rbx` is `rsp`.
; RUN: llc -o /dev/null

define i128 @pair() {
  %pair = call i128 asm "", "={bx}"() ; <- ERROR
  ret i128 %pair
}
