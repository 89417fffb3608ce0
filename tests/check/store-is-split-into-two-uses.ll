; VERDICT: unknown
; Wrong. `select i1 undef` of <1, 2> and <3, 4> is never <1, 4>.

define void @src(ptr %p, <2 x i8> %v) {
  store <2 x i8> %v, ptr %p
  ret void
}

define void @tgt(ptr %p, <2 x i8> %v) {
  %a = extractelement <2 x i8> %v, i32 0
  %b = extractelement <2 x i8> %v, i32 1
  %q = getelementptr i8, ptr %p, i64 1
  store i8 %a, ptr %p
  store i8 %b, ptr %q
  ret void
}
