; PASSES: memcpyopt
; Without markers, the merged slot could share its place in the frame with no other.

declare void @fill(ptr captures(none)) nounwind
declare void @use(ptr captures(none)) nounwind

define void @destination_starts_first() {
  %temporary = alloca [100 x i64]
  %kept = alloca [100 x i64]
  call void @llvm.lifetime.start.p0(ptr %kept)
  call void @llvm.lifetime.start.p0(ptr %temporary)
  call void @fill(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr %kept, ptr %temporary, i64 800, i1 false)
  call void @llvm.lifetime.end.p0(ptr %temporary)
  call void @use(ptr %kept)
  call void @llvm.lifetime.end.p0(ptr %kept)
  ret void
}

define void @temporary_starts_first() {
  %temporary = alloca [100 x i64]
  %kept = alloca [100 x i64]
  call void @llvm.lifetime.start.p0(ptr %temporary)
  call void @fill(ptr %temporary)
  call void @llvm.lifetime.start.p0(ptr %kept)
  call void @llvm.memcpy.p0.p0.i64(ptr %kept, ptr %temporary, i64 800, i1 false)
  call void @llvm.lifetime.end.p0(ptr %temporary)
  call void @use(ptr %kept)
  call void @llvm.lifetime.end.p0(ptr %kept)
  ret void
}
