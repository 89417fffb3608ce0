; PASSES: memcpyopt
; No copy is left.

@table = private constant [4 x i64] [i64 2, i64 3, i64 5, i64 7], align 8

declare void @fill(ptr captures(none))
declare void @use(ptr readonly captures(none))
declare void @keep(ptr)

define i64 @constant_is_read_in_place(i64 %index) {
  %copy = alloca [4 x i64], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %copy, ptr align 8 @table, i64 32, i1 false)
  %element = getelementptr i64, ptr %copy, i64 %index
  %value = load i64, ptr %element
  ret i64 %value
}

define void @payload_stays_in_its_enum() {
  %enum = alloca [40 x i8], align 8
  %payload = alloca [32 x i8], align 8
  call void @llvm.lifetime.start.p0(ptr %enum)
  call void @fill(ptr %enum)
  %field = getelementptr i8, ptr %enum, i64 8
  call void @llvm.lifetime.start.p0(ptr %payload)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %payload, ptr align 8 %field, i64 32, i1 false)
  call void @llvm.lifetime.end.p0(ptr %enum)
  call void @keep(ptr %payload)
  call void @llvm.lifetime.end.p0(ptr %payload)
  ret void
}

define void @both_are_read_afterwards() {
  %first = alloca [32 x i8], align 8
  %second = alloca [32 x i8], align 8
  call void @fill(ptr %first)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %second, ptr align 8 %first, i64 32, i1 false)
  call void @use(ptr %second)
  call void @use(ptr %first)
  ret void
}

define void @moved_out_and_back(i1 %again) {
entry:
  %state = alloca [32 x i8], align 8
  %moved = alloca [32 x i8], align 8
  call void @llvm.lifetime.start.p0(ptr %state)
  call void @fill(ptr %state)
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %moved)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %moved, ptr align 8 %state, i64 32, i1 false)
  call void @fill(ptr %moved)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %state, ptr align 8 %moved, i64 32, i1 false)
  call void @llvm.lifetime.end.p0(ptr %moved)
  br i1 %again, label %loop, label %exit
exit:
  call void @use(ptr %state)
  call void @llvm.lifetime.end.p0(ptr %state)
  ret void
}

define void @result_is_built_in_place(ptr noalias writable dead_on_unwind sret([32 x i8]) align 8 %result) personality ptr null {
entry:
  %value = alloca [32 x i8], align 8
  invoke void @fill(ptr %value) to label %done unwind label %pad
done:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %result, ptr align 8 %value, i64 32, i1 false)
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @use(ptr %value)
  resume { ptr, i32 } %exception
}
