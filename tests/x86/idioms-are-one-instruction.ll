; RUN: llc -O2 -mcpu=x86-64-v3 -o -

define <32 x i8> @average(<32 x i8> %a, <32 x i8> %b) nounwind {
  %x = zext <32 x i8> %a to <32 x i16>
  %y = zext <32 x i8> %b to <32 x i16>
  %sum = add <32 x i16> %x, %y
  %rounded = add <32 x i16> %sum, splat (i16 1)
  %half = lshr <32 x i16> %rounded, splat (i16 1)
  %result = trunc <32 x i16> %half to <32 x i8>
  ret <32 x i8> %result
}

define <8 x i32> @extended_load(ptr %p) nounwind {
  %bytes = load <8 x i8>, ptr %p
  %result = sext <8 x i8> %bytes to <8 x i32>
  ret <8 x i32> %result
}

define <8 x float> @broadcast_load(ptr %p) nounwind {
  %lane = load float, ptr %p
  %first = insertelement <8 x float> poison, float %lane, i32 0
  %result = shufflevector <8 x float> %first, <8 x float> poison, <8 x i32> zeroinitializer
  ret <8 x float> %result
}

define <4 x i64> @merged_shuffles(<4 x i64> %a, <2 x i64> %b) nounwind {
  %wide = shufflevector <2 x i64> %b, <2 x i64> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 2, i32 2>
  %result = shufflevector <4 x i64> %a, <4 x i64> %wide, <4 x i32> <i32 0, i32 1, i32 4, i32 5>
  ret <4 x i64> %result
}

define i1 @disjoint(<4 x i64> %a, <4 x i64> %b) nounwind {
  %both = and <4 x i64> %a, %b
  %any = call i64 @llvm.vector.reduce.or(<4 x i64> %both)
  %result = icmp eq i64 %any, 0
  ret i1 %result
}

define <8 x float> @gather(ptr %p, <8 x i32> %indices, <8 x i32> %signs) nounwind {
  %mask = icmp slt <8 x i32> %signs, zeroinitializer
  %pointers = getelementptr float, ptr %p, <8 x i32> %indices
  %result = call <8 x float> @llvm.masked.gather(<8 x ptr> %pointers, <8 x i1> %mask, <8 x float> poison)
  ret <8 x float> %result
}

define double @contracted(double %a, double %b, ptr %p) nounwind {
  %factor = load double, ptr %p
  %product = fmul contract double %b, %factor
  %result = fsub contract double %a, %product
  ret double %result
}

; Only the product may be contracted, so it has to be rounded.
define double @not_contracted(double %a, double %b) nounwind {
  %product = fmul contract double %b, %b
  %result = fsub double %a, %product
  ret double %result
}

define float @from_half(half %a) nounwind {
  %result = fpext half %a to float
  ret float %result
}

define i32 @without_lowest_bit(i32 %a) nounwind {
  %less = add i32 %a, -1
  %result = and i32 %a, %less
  ret i32 %result
}

define void @big_endian(ptr %p, i64 %a) nounwind {
  %swapped = call i64 @llvm.bswap(i64 %a)
  store i64 %swapped, ptr %p
  ret void
}

define i32 @signs(<4 x i64> %a) nounwind {
  %negative = icmp slt <4 x i64> %a, zeroinitializer
  %bits = bitcast <4 x i1> %negative to i4
  %result = zext i4 %bits to i32
  ret i32 %result
}
