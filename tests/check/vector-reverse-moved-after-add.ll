; VERDICT: proved
; A lane-wise add commutes with a permutation applied to both operands.

define <4 x i16> @src(<4 x i16> noundef %a, <4 x i16> noundef %b) {
  %ra = shufflevector <4 x i16> %a, <4 x i16> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %rb = shufflevector <4 x i16> %b, <4 x i16> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = add nsw <4 x i16> %ra, %rb
  ret <4 x i16> %r
}

define <4 x i16> @tgt(<4 x i16> noundef %a, <4 x i16> noundef %b) {
  %sum = add nsw <4 x i16> %a, %b
  %r = shufflevector <4 x i16> %sum, <4 x i16> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i16> %r
}
