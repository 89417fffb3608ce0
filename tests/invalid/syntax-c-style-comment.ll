; RUN: verify
define i32 @one() {
entry:
  // the answer is always one  ; <- ERROR
  ret i32 1
}
