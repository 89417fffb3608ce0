; RUN: llc -O2 -o -
; RUN: llc -O2 -code-model=medium -large-data-threshold=100 -o -
; RUN: llc -O2 -code-model=medium -large-data-threshold=100 -relocation-model=pic -o -

@small = internal global i8 1
@large = internal global [101 x i8] zeroinitializer
@told = internal constant i8 2, code_model "large"
@placed = internal global i8 3, section ".ldata.mine"
@alias = internal alias i8, getelementptr (i8, ptr @large, i64 5)

define void @touch() nounwind {
  %1 = load volatile i8, ptr @small
  %2 = load volatile i8, ptr @large
  %3 = load volatile i8, ptr @told
  %4 = load volatile i8, ptr @placed
  %5 = load volatile i8, ptr @alias
  ret void
}
