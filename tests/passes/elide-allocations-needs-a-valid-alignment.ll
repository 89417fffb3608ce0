; Only the allocation with the alignment 16 goes. The others may have to give null.
; PASSES: elide-allocations

declare noalias ptr @allocate(i64 allocalign, i64) allockind("alloc,uninitialized,aligned") "alloc-family"="own"

declare void @report(i1, i1, i1)

define void @f(i64 %alignment) {
  %valid = call ptr @allocate(i64 16, i64 16)
  %invalid = call ptr @allocate(i64 3, i64 16)
  %unknown = call ptr @allocate(i64 %alignment, i64 16)
  %a = icmp eq ptr %valid, null
  %b = icmp eq ptr %invalid, null
  %c = icmp eq ptr %unknown, null
  call void @report(i1 %a, i1 %b, i1 %c)
  ret void
}
