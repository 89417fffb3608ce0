; A processor or a feature is honoured, refused, or named as unknown.
; RUN: llc -mtriple=thumbv7a-none-eabihf -mattr=+snowflake,-vfp3d16sp,+reserve-r9 -o -
; RUN: llc -mtriple=thumbv7a-none-eabihf -mattr=+read-tp-tpidrprw -o -
; RUN: llc -mtriple=thumbv7a-none-eabihf -mattr=+no-movt -o -
; RUN: llc -mtriple=thumbv7a-none-eabihf -mattr=+harden-sls-retbr -o -
; RUN: llc -mtriple=thumbv7a-none-eabihf -mattr=+execute-only -o -
; RUN: llc -mtriple=thumbv7a-none-eabihf -mcpu=snowflake -o -
define void @mark_thread() nounwind "target-cpu"="cortex-a8" {
  %thread = call ptr @llvm.thread.pointer.p0()
  store float 1.0, ptr %thread
  ret void
}
