; RUN: llc -O2 -mtriple=x86_64-unknown-none -o -
; RUN: llc -O2 -mtriple=x86_64-unknown-none -relocation-model=pic -o -
; RUN: llc -O2 -code-model=kernel -o -

define ptr @guard() nounwind {
  %guard = call ptr @llvm.stackguard()
  ret ptr %guard
}
