; RUN: check callee-changes-convention.part
; This is the target. Its caller does not follow.

define internal fastcc void @callee() {
  ret void
}
define void @caller() {
  call void @callee()
  ret void
}
