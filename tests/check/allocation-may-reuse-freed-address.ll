; VERDICT: unknown
; Only in the target may the two have one address.

declare ptr @malloc(i64)
declare void @free(ptr)

define i1 @src() {
  %a = call ptr @malloc(i64 1)
  %b = call ptr @malloc(i64 1)
  call void @free(ptr %a)
  %c = icmp eq ptr %a, %b
  ret i1 %c
}

define i1 @tgt() {
  %a = call ptr @malloc(i64 1)
  call void @free(ptr %a)
  %b = call ptr @malloc(i64 1)
  %c = icmp eq ptr %a, %b
  ret i1 %c
}
