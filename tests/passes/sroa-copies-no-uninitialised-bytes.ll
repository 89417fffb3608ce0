; PASSES: sroa

define void @variant_without_a_payload(ptr %to) {
  %first = alloca [32 x i8], align 8
  %second = alloca [32 x i8], align 8
  store i8 3, ptr %first
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %second, ptr align 8 %first, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %second, i64 32, i1 false)
  ret void
}

define void @only_the_first_fits_a_register(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 12, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 8, i1 true)
  ret void
}
