; PASSES: instcombine

define <4 x i32> @splat(i32 %x) {
  %a = insertelement <4 x i32> poison, i32 %x, i32 0
  %b = insertelement <4 x i32> %a, i32 %x, i32 1
  %c = insertelement <4 x i32> %b, i32 %x, i32 2
  %d = insertelement <4 x i32> %c, i32 %x, i32 3
  ret <4 x i32> %d
}

define <2 x double> @shuffle(<2 x double> %x, <2 x double> %y) {
  %high = extractelement <2 x double> %x, i32 1
  %low = extractelement <2 x double> %y, i32 0
  %a = insertelement <2 x double> poison, double %high, i32 0
  %b = insertelement <2 x double> %a, double %low, i32 1
  ret <2 x double> %b
}

define <2 x i64> @widened_and_narrowed(<2 x i64> %x) {
  %wide = shufflevector <2 x i64> %x, <2 x i64> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 2, i32 2>
  %narrow = shufflevector <4 x i64> %wide, <4 x i64> poison, <2 x i32> <i32 0, i32 1>
  ret <2 x i64> %narrow
}

define i32 @lane_of_a_shuffle(<4 x i32> %x, <4 x i32> %y) {
  %mixed = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 0, i32 6, i32 poison, i32 1>
  %lane = extractelement <4 x i32> %mixed, i32 1
  ret i32 %lane
}

; A lane that is undef must not become poison.
define <2 x i32> @undef_stays(<2 x i32> %x) {
  %half = shufflevector <2 x i32> %x, <2 x i32> undef, <2 x i32> <i32 0, i32 3>
  ret <2 x i32> %half
}

define <16 x i1> @either_mask(<16 x i1> %a, <16 x i1> %b) {
  %a.lanes = sext <16 x i1> %a to <16 x i8>
  %a.frozen = freeze <16 x i8> %a.lanes
  %a.words = bitcast <16 x i8> %a.frozen to <2 x i64>
  %b.lanes = sext <16 x i1> %b to <16 x i8>
  %b.words = bitcast <16 x i8> %b.lanes to <2 x i64>
  %either = or <2 x i64> %a.words, %b.words
  %bytes = bitcast <2 x i64> %either to <16 x i8>
  %signs = icmp slt <16 x i8> %bytes, zeroinitializer
  ret <16 x i1> %signs
}
