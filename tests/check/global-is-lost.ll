; RUN: check global-is-lost.part
; This is the target. Other modules name it.


