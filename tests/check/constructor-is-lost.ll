; RUN: check constructor-is-lost.part
; This is the target. The program no longer runs it.

define internal void @start() {
  ret void
}
