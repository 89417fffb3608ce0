; Nothing is read from a section that start-up code would have to fill.
; RUN: llc -mtriple=thumbv7m-none-eabi -o -
define ptr @guard() nounwind {
  %guard = call ptr @llvm.stackguard()
  ret ptr %guard
}
