; RUN: llc -O2 -o -

; The call is taken apart for its `i128`, and still extends and copies as the declaration asks.
declare void @callee(i128, i8 signext, ptr byval(i64))

define void @caller(i128 %wide, i8 %narrow, ptr %block) nounwind {
  call void @callee(i128 %wide, i8 %narrow, ptr %block)
  ret void
}
