; RUN: llc -relocation-model=pic -o -
; What `#pragma clang section` chooses depends on the kind of data. A stated section goes first.

@data = global i32 1 #0
@zeros = global i32 0 #0
@constant = constant i32 0 #0
@address = constant ptr @data #0
@string = private unnamed_addr constant [3 x i8] c"ab\00" #0
@stated = global i32 1, section "own" #0
@local = thread_local global i32 1 #0

attributes #0 = { "bss-section"="B" "data-section"="D" "rodata-section"="R" "relro-section"="L" }
