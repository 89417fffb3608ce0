; RUN: check global-becomes-internal.part
; This is the target. Other modules name it.

@g = internal global i32 1
