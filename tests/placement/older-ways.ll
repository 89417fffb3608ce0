; RUN: llc -o - -use-ctors -nozero-initialized-in-bss -data-sections -unique-section-names=false

@zero = global i32 0
@one = global i32 1
@llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @second, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @third, ptr null },
  { i32, ptr, ptr } { i32 60000, ptr @first, ptr null }
]

source_filename = "some/folder/older-ways.c"

declare void @first()
declare void @second()
declare void @third()
