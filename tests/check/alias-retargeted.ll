; RUN: check alias-retargeted.part
; This is the target. Its callers get another function.

@alias = alias void (), ptr @second
define void @first() {
  ret void
}
declare void @work()
define void @second() {
  call void @work()
  ret void
}
