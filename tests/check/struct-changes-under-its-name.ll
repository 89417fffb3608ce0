; RUN: check struct-changes-under-its-name.part
; This is the target. The second field moves.

%pair = type <{ i8, i8, i16 }>
%outer = type { i8, %pair, [3 x i32] }
@g = global %outer { i8 1, %pair zeroinitializer, [3 x i32] zeroinitializer }, align 4
