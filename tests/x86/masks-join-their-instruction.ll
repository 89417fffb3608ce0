; RUN: llc -O2 -mcpu=x86-64-v4 -o -

define <16 x float> @keeps_a_factor(<16 x float> %a, <16 x float> %b, <16 x float> %c, i16 %bits) nounwind {
  %mask = bitcast i16 %bits to <16 x i1>
  %negative = fneg <16 x float> %b
  %fused = call <16 x float> @llvm.fma(<16 x float> %negative, <16 x float> %a, <16 x float> %c)
  %result = select <16 x i1> %mask, <16 x float> %fused, <16 x float> %a
  ret <16 x float> %result
}

define <4 x double> @keeps_the_addend(<4 x double> %c, <4 x double> %a, <4 x double> %b) nounwind {
  %mask = fcmp olt <4 x double> %a, %b
  %negative = fneg <4 x double> %c
  %fused = call <4 x double> @llvm.fma(<4 x double> %a, <4 x double> %b, <4 x double> %negative)
  %result = select <4 x i1> %mask, <4 x double> %fused, <4 x double> %c
  ret <4 x double> %result
}

define <8 x float> @keeps_no_operand(<8 x float> %a, <8 x float> %b, <8 x float> %other, i8 %bits) nounwind {
  %mask = bitcast i8 %bits to <8 x i1>
  %fused = call <8 x float> @llvm.fma(<8 x float> %a, <8 x float> %b, <8 x float> %b)
  %result = select <8 x i1> %mask, <8 x float> %fused, <8 x float> %other
  ret <8 x float> %result
}

define <16 x i32> @extends(ptr %pointer, i16 %bits) nounwind {
  %mask = bitcast i16 %bits to <16 x i1>
  %bytes = load <16 x i8>, ptr %pointer, align 1
  %wide = zext <16 x i8> %bytes to <16 x i32>
  %result = select <16 x i1> %mask, <16 x i32> %wide, <16 x i32> zeroinitializer
  ret <16 x i32> %result
}

define <8 x float> @narrows(<8 x float> %other, <8 x double> %wide, i8 %bits) nounwind {
  %mask = bitcast i8 %bits to <8 x i1>
  %narrow = fptrunc <8 x double> %wide to <8 x float>
  %result = select <8 x i1> %mask, <8 x float> %narrow, <8 x float> %other
  ret <8 x float> %result
}

; Of the two results that overwrite an input, the one that is used needs no copy.
define <8 x i32> @gathers(<8 x i32> %other, <8 x i32> %indices, <8 x i32> %signs, ptr %base) nounwind {
  %result = call <8 x i32> @llvm.x86.avx2.gather.d.d.256(<8 x i32> %other, ptr %base, <8 x i32> %indices, <8 x i32> %signs, i8 4)
  ret <8 x i32> %result
}
