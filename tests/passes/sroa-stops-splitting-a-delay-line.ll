; PASSES: sroa
; The two buffers split each other one cell at a time. That must stop after a few cells, with the rest still in memory.

declare i1 @more()
declare i64 @get()

define void @delay_line(ptr %out) {
entry:
  %line = alloca [4096 x i8], align 8
  %tmp = alloca [4088 x i8], align 8
  call void @llvm.memset.p0.i64(ptr %line, i8 0, i64 4096, i1 false)
  br label %loop
loop:
  %rest = getelementptr i8, ptr %line, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr %tmp, ptr %line, i64 4088, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %rest, ptr %tmp, i64 4088, i1 false)
  %x = call i64 @get()
  store i64 %x, ptr %line
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %line, i64 4096, i1 false)
  ret void
}
