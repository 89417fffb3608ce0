; The whole of each `ymm` register outlives the call, and no `vzeroupper` comes before the jump.
; RUN: llc -O2 -o -

declare void @trace()
declare void @target(...)

define void @thunk(...) nounwind "thunk" "target-features"="+avx" {
  call void @trace()
  musttail call void (...) @target(...)
  ret void
}
