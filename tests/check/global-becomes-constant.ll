; RUN: check global-becomes-constant.part
; This is the target. Other modules may write it.

@g = constant i32 1
