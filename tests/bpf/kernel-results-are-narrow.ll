; RUN: llc -mtriple=bpfel -O2 -o -
; The kernel's own convention leaves the upper bits open.

declare zeroext i1 @is_empty()
declare signext i16 @narrow()

define i64 @sum() {
  %truth = call zeroext i1 @is_empty()
  %half = call signext i16 @narrow()
  %first = zext i1 %truth to i64
  %second = sext i16 %half to i64
  %sum = add i64 %first, %second
  ret i64 %sum
}
