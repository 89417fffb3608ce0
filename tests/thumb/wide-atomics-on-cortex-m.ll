; A firmware's runtime has the routines for one size, and seldom those for any.
; RUN: llc -mtriple=thumbv7m-none-eabi -o -
define i1 @count(ptr %cell) nounwind {
  %first = load atomic i64, ptr %cell acquire, align 8
  %second = atomicrmw add ptr %cell, i64 %first acq_rel, align 8
  store atomic i64 %second, ptr %cell release, align 8
  %outcome = cmpxchg ptr %cell, i64 1, i64 2 seq_cst monotonic, align 8
  %succeeded = extractvalue { i64, i1 } %outcome, 1
  ret i1 %succeeded
}
