; VERDICT: unknown
; Where `%p` is `@seven`, the load gives 7, though it comes before the first mention of that constant. A counterexample may
; not have a constant hold something else.

@seven = constant i8 7

define i8 @src(ptr noundef %p) {
  %byte = load i8, ptr %p
  %other = icmp ne ptr %p, @seven
  %result = select i1 %other, i8 7, i8 %byte
  ret i8 %result
}

define i8 @tgt(ptr noundef %p) {
  ret i8 7
}
