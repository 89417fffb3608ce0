; VERDICT: unknown
; Wrong. `select i1 undef` of <1, 2> and <3, 4> is never <1, 4>.

define <2 x i8> @src(<2 x i8> %v) {
  %r = freeze <2 x i8> %v
  ret <2 x i8> %r
}

define <2 x i8> @tgt(<2 x i8> %v) {
  %a = extractelement <2 x i8> %v, i32 0
  %b = extractelement <2 x i8> %v, i32 1
  %fa = freeze i8 %a
  %fb = freeze i8 %b
  %h = insertelement <2 x i8> poison, i8 %fa, i32 0
  %r = insertelement <2 x i8> %h, i8 %fb, i32 1
  ret <2 x i8> %r
}
