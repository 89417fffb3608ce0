; VERDICT: unknown
; A `convergent` call may not be made to depend on a further condition (Language Reference).

declare i32 @ballot(i1) convergent memory(none) nounwind willreturn

define i32 @src(i1 noundef %c) convergent {
  %r = call i32 @ballot(i1 %c)
  br i1 %c, label %a, label %b
a:
  ret i32 %r
b:
  ret i32 0
}

define i32 @tgt(i1 noundef %c) convergent {
  br i1 %c, label %a, label %b
a:
  %r = call i32 @ballot(i1 %c)
  ret i32 %r
b:
  ret i32 0
}
