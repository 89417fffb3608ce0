; VERDICT: proved
; Operands with no common bit produce no carry, so the sum wraps in neither sense.

define i32 @src(i32 noundef %a, i32 noundef %b) {
  %r = or disjoint i32 %a, %b
  ret i32 %r
}

define i32 @tgt(i32 noundef %a, i32 noundef %b) {
  %r = add nuw nsw i32 %a, %b
  ret i32 %r
}
