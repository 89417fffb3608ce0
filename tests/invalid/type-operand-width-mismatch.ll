; RUN: verify
define i64 @offset(i64 %base, i32 %index) {
entry:
  %r = add i64 %base, %index  ; <- ERROR
  ret i64 %r
}
