; Only the allocation in @unread goes.
; PASSES: elide-allocations

declare noalias ptr @allocate(i64) allockind("alloc,uninitialized") "alloc-family"="own"
declare void @release(ptr allocptr) allockind("free") "alloc-family"="own"
declare void @release_other(ptr allocptr) allockind("free") "alloc-family"="other"

define i1 @unread(ptr %from) {
  %p = call ptr @allocate(i64 16)
  %failed = icmp eq ptr %p, null
  %q = getelementptr i8, ptr %p, i64 8
  store i64 1, ptr %q
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %from, i64 8, i1 false)
  call void @release(ptr %p)
  ret i1 %failed
}

define void @needed(ptr %to) {
  %copied = call ptr @allocate(i64 8)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %copied, i64 8, i1 false)
  %stored = call ptr @allocate(i64 8)
  store ptr %stored, ptr %to
  %volatile = call ptr @allocate(i64 8)
  store volatile i8 0, ptr %volatile
  %foreign = call ptr @allocate(i64 8)
  call void @release_other(ptr %foreign)
  ret void
}
