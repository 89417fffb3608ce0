; PASSES: instcombine

; How Rust spells the signs of sixteen bytes.
define i16 @signs(<16 x i8> %x) {
  %negative = icmp slt <16 x i8> %x, zeroinitializer
  %lanes = sext <16 x i1> %negative to <16 x i8>
  %lowest = lshr <16 x i8> %lanes, splat (i8 7)
  %mask = trunc <16 x i8> %lowest to <16 x i1>
  %bits = bitcast <16 x i1> %mask to i16
  ret i16 %bits
}

define <4 x i32> @magnitude(<4 x i32> %x) {
  %negative = icmp slt <4 x i32> %x, zeroinitializer
  %negated = sub <4 x i32> zeroinitializer, %x
  %result = select <4 x i1> %negative, <4 x i32> %negated, <4 x i32> %x
  ret <4 x i32> %result
}

; One condition for all lanes is no mask, and cannot be extended to them.
define <4 x i32> @one_condition(i1 %c, <4 x i32> %x) {
  %ones = select i1 %c, <4 x i32> splat (i32 1), <4 x i32> zeroinitializer
  %sum = add <4 x i32> %ones, zeroinitializer
  ret <4 x i32> %sum
}

define <2 x i32> @lanes_differ(<2 x i32> %x) {
  %product = mul <2 x i32> %x, <i32 1, i32 2>
  ret <2 x i32> %product
}
