; RUN: check declaration-gains-alignment.part
; This is the target. Another module decides where it lies.

@table = external global i32, align 16
define i32 @read() {
  %r = load i32, ptr @table, align 16
  ret i32 %r
}
