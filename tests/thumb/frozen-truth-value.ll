; RUN: llc -O2 -mtriple=thumbv7m-none-eabi -o -
; RUN: llc -O2 -mtriple=bpfel -o -
; The byte may be anything, but the result is 0 or 1.

define i32 @frozen(ptr %place) nounwind {
  %byte = load i1, ptr %place
  %bit = freeze i1 %byte
  %result = zext i1 %bit to i32
  ret i32 %result
}
