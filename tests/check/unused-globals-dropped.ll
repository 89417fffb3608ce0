; RUN: check unused-globals-dropped.part
; This is the target. Nothing outside could name them, and a definition may be better aligned.

@g = global i32 1, align 16
define i32 @read() {
  %r = load i32, ptr @g
  ret i32 %r
}
