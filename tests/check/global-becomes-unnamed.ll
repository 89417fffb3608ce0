; RUN: check global-becomes-unnamed.part
; This is the target. Other modules may compare its address.

@g = unnamed_addr constant i32 1
