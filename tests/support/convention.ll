; RUN: llc -o /dev/null -mtriple=x86_64-unknown-linux-gnu
; RUN: llc -o /dev/null -mtriple=bpfel

declare preserve_mostcc void @rare()

define void @caller() {
  call preserve_mostcc void @rare() ; <- ERROR
  ret void
}
