; An allocation may take up to half of the address space.
; VERDICT: counterexample
target datalayout = "e-p:32:32"

declare noalias ptr @malloc(i32) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc" nounwind willreturn memory(inaccessiblemem: readwrite)

define i1 @src(i32 noundef %n) {
  %p = call ptr @malloc(i32 %n)
  %ok = icmp ne ptr %p, null
  %big = icmp ugt i32 %n, 1500000000
  %r = and i1 %ok, %big
  ret i1 %r
}

define i1 @tgt(i32 noundef %n) {
  %p = call ptr @malloc(i32 %n)
  ret i1 false
}
