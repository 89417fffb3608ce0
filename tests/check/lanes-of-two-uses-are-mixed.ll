; VERDICT: unknown
; Wrong. `select i1 undef` of <1, 2> and <3, 4> is never <1, 4>.

define <2 x i8> @src(<2 x i8> %v) {
  ret <2 x i8> %v
}

define <2 x i8> @tgt(<2 x i8> %v) {
  %e = extractelement <2 x i8> %v, i32 1
  %r = insertelement <2 x i8> %v, i8 %e, i32 1
  ret <2 x i8> %r
}
