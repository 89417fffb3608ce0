; RUN: llc -o /dev/null
; RUN: run --jit

define i32 @main() sanitize_address { ; <- ERROR
  ret i32 0
}
