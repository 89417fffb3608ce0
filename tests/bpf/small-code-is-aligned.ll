; RUN: llc -mtriple=bpfel -O2 -o -
; A section of instructions is aligned to 8 bytes, also when they are optimised for size.

define i32 @small() optsize section "xdp" {
  ret i32 2
}
