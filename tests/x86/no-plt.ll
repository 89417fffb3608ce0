; RUN: llc -O2 -relocation-model=pic -o -

@count = external thread_local global i64

define double @calls_the_library(ptr %to, ptr %from, double %x) nounwind {
  %size = load i64, ptr @count
  call void @llvm.memcpy(ptr %to, ptr %from, i64 %size, i1 false)
  %sine = call double @llvm.sin(double %x)
  ret double %sine
}

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"RtLibUseGOT", i32 1}
