; RUN: check module-assembly-changed.part
; This is the target. It may define anything.

module asm ".set answer, 2"
