; RUN: check section-gains-an-entry.part
; This is the target. The loader would call `@init`.

@entry = internal constant ptr @init, section ".init_array"
declare void @init()
define i8 @f() {
  ret i8 1
}
