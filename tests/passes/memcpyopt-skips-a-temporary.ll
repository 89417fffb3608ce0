; PASSES: memcpyopt,dse

define void @relay(ptr noalias %to, ptr noalias %from) {
  %temporary = alloca [256 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %from, i64 256, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %temporary, i64 256, i1 false)
  ret void
}
