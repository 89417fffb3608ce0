; VERDICT: unknown
; Wrong. Call and callee have to agree.

declare i32 @abs(i32)

define i32 @src(i32 %x) {
  %r = call i32 @abs(i32 %x)
  ret i32 %r
}

define i32 @tgt(i32 %x) {
  %r = call fastcc i32 @abs(i32 %x)
  ret i32 %r
}
