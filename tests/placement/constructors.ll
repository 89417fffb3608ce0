; RUN: llc -o -
; RUN: llc -o - -mtriple=thumbv7-apple-ios

@instance = weak global i32 0
@llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @last, ptr @instance },
  { i32, ptr, ptr } { i32 1000, ptr @second, ptr null },
  { i32, ptr, ptr } { i32 200, ptr @first, ptr null }
]

declare void @first()
declare void @second()
declare void @last()
