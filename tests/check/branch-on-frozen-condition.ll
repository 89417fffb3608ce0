; VERDICT: proved
; The frozen condition is never poison, so the new branch is safe.

define i32 @src(i1 %c, i32 %a, i32 %b) {
entry:
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

define i32 @tgt(i1 %c, i32 %a, i32 %b) {
entry:
  %f = freeze i1 %c
  br i1 %f, label %first, label %second
first:
  ret i32 %a
second:
  ret i32 %b
}
