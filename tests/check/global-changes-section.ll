; RUN: check global-changes-section.part
; This is the target. The linker gathers it elsewhere.

@g = global i32 1, section "second"
