; RUN: llc -o /dev/null

define void @dispatch(ptr %target) {
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %target) ]
  tail call void %target() [ "kcfi"(i32 1234) ] ; <- ERROR
  ret void
}
