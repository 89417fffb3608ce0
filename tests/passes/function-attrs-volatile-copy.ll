; PASSES: function-attrs

define void @drain(ptr %device) {
  %ignored = alloca [16 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %ignored, ptr %device, i64 16, i1 true)
  ret void
}
