; RUN: check uncalled-local-function-emptied.part
; This is the target. Nothing calls the function, so anything will do for it.

define internal i8 @dead() {
  unreachable
}
