; PASSES: dse

declare void @may_throw()
declare void @release(ptr allocptr captures(address)) allockind("free") nounwind

define void @overwritten_in_halves(ptr %p) {
  store i64 1, ptr %p
  %high = getelementptr i8, ptr %p, i64 4
  store i32 2, ptr %p
  store i32 3, ptr %high
  ret void
}

define void @fill_is_shortened(ptr %p) {
  call void @llvm.memset.p0.i64(ptr align 16 %p, i8 0, i64 48, i1 false)
  %last = getelementptr i8, ptr %p, i64 40
  store i64 1, ptr %p
  store i64 2, ptr %last
  ret void
}

define void @only_the_first_is_dead_on_unwind(ptr noalias dead_on_unwind %result, ptr noalias %state) {
  store i64 1, ptr %result
  store i64 1, ptr %state
  call void @may_throw()
  store i64 2, ptr %result
  store i64 2, ptr %state
  ret void
}

define void @only_the_first_is_dead_on_return(ptr dead_on_return %argument, ptr %state) {
  store i64 1, ptr %argument
  store i32 1, ptr %state
  ret void
}

define void @only_the_first_is_released(ptr %box, ptr %state) {
  store i64 1, ptr %box
  store i32 1, ptr %state
  call void @release(ptr %box)
  ret void
}
