; VERDICT: unknown
; Wrong. Only the source returns the bits of its argument.

define <4 x i8> @src(<2 x i16> noundef returned %x) {
  %v = bitcast <2 x i16> %x to <4 x i8>
  ret <4 x i8> %v
}

define <4 x i8> @tgt(<2 x i16> noundef returned %x) {
  ret <4 x i8> zeroinitializer
}
