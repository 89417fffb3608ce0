; VERDICT: unknown
; Wrong. `select i1 undef` of <1, 2> and <3, 4> is never <1, 4>.

define <2 x i8> @src(<2 x i8> %v) {
  ret <2 x i8> %v
}

define <2 x i8> @tgt(<2 x i8> %v) {
  %s = alloca <2 x i8>
  %e = extractelement <2 x i8> %v, i32 0
  store <2 x i8> %v, ptr %s
  store i8 %e, ptr %s
  %r = load <2 x i8>, ptr %s
  ret <2 x i8> %r
}
