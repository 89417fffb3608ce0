; VERDICT: unknown
; Wrong. The allocator may hand out the address again.

target datalayout = "p:16:16"
declare ptr @malloc(i16)
declare void @free(ptr)
declare dereferenceable(1) ptr @make()

define i1 @src() {
  %old = call ptr @malloc(i16 1)
  call void @free(ptr %old)
  %new = call ptr @make()
  %same = icmp eq ptr %old, %new
  ret i1 %same
}

define i1 @tgt() {
  %old = call ptr @malloc(i16 1)
  call void @free(ptr %old)
  %new = call ptr @make()
  %same = icmp eq ptr %old, %new
  ret i1 false
}
