; VERDICT: unknown
; Wrong. The callee may be the program's own.

declare i64 @strlen(ptr)

define i64 @src(ptr %p) {
  %r = call i64 @strlen(ptr %p) nobuiltin
  ret i64 %r
}

define i64 @tgt(ptr %p) {
  %r = call i64 @strlen(ptr %p)
  ret i64 %r
}
