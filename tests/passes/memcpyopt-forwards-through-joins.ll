; PASSES: memcpyopt,dse

define void @source_is_intact(ptr noalias %to, ptr noalias %from, ptr %flag, i1 %condition) {
entry:
  %temporary = alloca [32 x i8], align 8
  call void @llvm.lifetime.start.p0(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %temporary, ptr align 8 %from, i64 32, i1 false)
  br i1 %condition, label %side, label %join
side:
  store i8 1, ptr %flag
  br label %join
join:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %temporary, i64 32, i1 false)
  call void @llvm.lifetime.end.p0(ptr %temporary)
  ret void
}

define void @source_changes_on_one_path(ptr noalias %to, ptr noalias %from, i1 %condition) {
entry:
  %temporary = alloca [32 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %temporary, ptr align 8 %from, i64 32, i1 false)
  br i1 %condition, label %side, label %join
side:
  store i8 1, ptr %from
  br label %join
join:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %temporary, i64 32, i1 false)
  ret void
}

define void @only_the_first_move_is_a_copy(ptr noalias %to, ptr %from, ptr %other, i64 %size) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %other, ptr %from, i64 %size, i1 false)
  ret void
}
