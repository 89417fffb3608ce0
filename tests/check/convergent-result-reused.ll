; VERDICT: unknown
; Wrong. Fewer threads take part in the second call.

declare i32 @ballot() convergent memory(none) nounwind willreturn

define i32 @src(i1 noundef %c) convergent {
  %all = call i32 @ballot()
  br i1 %c, label %a, label %b
a:
  %some = call i32 @ballot()
  ret i32 %some
b:
  ret i32 %all
}

define i32 @tgt(i1 noundef %c) convergent {
  %all = call i32 @ballot()
  br i1 %c, label %a, label %b
a:
  ret i32 %all
b:
  ret i32 %all
}
