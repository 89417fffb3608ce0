; RUN: verify
define i64 @address(ptr %p) {
entry:
  %r = bitcast ptr %p to i64  ; <- ERROR
  ret i64 %r
}
