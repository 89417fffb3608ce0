; RUN: llc -mtriple=bpfel -o /dev/null
declare void @llvm.bpf.btf.type.id(i32, i64)

define void @ask() {
  call void @llvm.bpf.btf.type.id(i32 0, i64 0), !llvm.preserve.access.index !0 ; <- ERROR
  ret void
}

!0 = !DIBasicType(name: "int", size: 32)
