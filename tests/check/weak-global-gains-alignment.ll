; RUN: check weak-global-gains-alignment.part
; This is the target. The linker may choose another definition.

@g = weak global i32 1, align 16
