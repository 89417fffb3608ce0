; RUN: check global-contents-changed.part
; This is the target. Other modules read it.

@g = global i32 2
