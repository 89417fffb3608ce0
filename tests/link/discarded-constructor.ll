; RUN: link -S discarded-constructor.part
; The constructor of a comdat that loses goes with it, or `@shared` would be initialised twice.

$shared = comdat any
@shared = linkonce_odr global i32 0, comdat
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @second, ptr @shared }]

define internal void @second() comdat($shared) {
  store i32 1, ptr @shared
  ret void
}
