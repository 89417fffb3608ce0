; RUN: llc -O2 -o /dev/null
; RUN: llc -O0 -o /dev/null -mtriple=thumbv7m-none-eabi

declare void @too_small() "dontcall-error"="the buffer is too small"
declare void @slow() "dontcall-warn"

define void @warned() {
  tail call void @slow() ; <- WARNING
  ret void
}

define void @refused() {
  tail call void @too_small() ; <- ERROR
  ret void
}
