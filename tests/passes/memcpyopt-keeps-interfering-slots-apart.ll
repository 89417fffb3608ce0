; PASSES: memcpyopt
; Every copy stays.

@table = private constant [4 x i64] [i64 2, i64 3, i64 5, i64 7], align 8

declare void @fill(ptr captures(none))
declare void @use(ptr readonly captures(none))
declare void @both(ptr noalias captures(none), ptr noalias readonly captures(none))
declare void @keep(ptr)
declare void @other()

define void @constant_is_changed() {
  %copy = alloca [4 x i64], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %copy, ptr align 8 @table, i64 32, i1 false)
  call void @fill(ptr %copy)
  ret void
}

define void @original_is_read_in_the_next_iteration() {
entry:
  %original = alloca [32 x i8], align 8
  %copy = alloca [32 x i8], align 8
  call void @fill(ptr %original)
  br label %loop
loop:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %copy, ptr align 8 %original, i64 32, i1 false)
  call void @fill(ptr %copy)
  br label %loop
}

define void @original_has_escaped() {
  %original = alloca [32 x i8], align 8
  %copy = alloca [32 x i8], align 8
  call void @keep(ptr %original)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %copy, ptr align 8 %original, i64 32, i1 false)
  call void @other()
  call void @use(ptr %copy)
  ret void
}

define void @one_call_gets_both() {
  %original = alloca [32 x i8], align 8
  %copy = alloca [32 x i8], align 8
  call void @fill(ptr %original)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %copy, ptr align 8 %original, i64 32, i1 false)
  call void @both(ptr %copy, ptr %original)
  ret void
}

define void @result_is_seen_after_unwinding(ptr noalias writable sret([32 x i8]) align 8 %result) {
  %value = alloca [32 x i8], align 8
  call void @fill(ptr %value)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %result, ptr align 8 %value, i64 32, i1 false)
  ret void
}

define void @result_is_not_always_written(ptr noalias writable dead_on_unwind sret([32 x i8]) align 8 %result, i1 %keep) {
entry:
  %value = alloca [32 x i8], align 8
  call void @fill(ptr %value)
  br i1 %keep, label %copy, label %exit
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %result, ptr align 8 %value, i64 32, i1 false)
  br label %exit
exit:
  ret void
}

define void @parameter_may_not_be_writable(ptr noalias dead_on_return align 8 dereferenceable(32) %argument) {
  %copy = alloca [32 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %copy, ptr align 8 %argument, i64 32, i1 false)
  call void @fill(ptr %copy)
  ret void
}
