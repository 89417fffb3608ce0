; RUN: llc -O2 -mattr=+avx512bw,+avx512vl -o -

; An input avoids the mask that is named and the one that is clobbered.
define <16 x i32> @masked(<16 x i32> %left, <16 x i32> %right, <16 x i1> %mask) nounwind {
  %sum = call <16 x i32> asm "vpaddd $2, $1, $0 {$3}{z}", "=v,v,{zmm20},^Yk,{k1},~{k2}"(<16 x i32> %left, <16 x i32> %right, <16 x i1> %mask, i64 -1)
  ret <16 x i32> %sum
}

define <4 x i32> @jumps(<4 x i32> %value) nounwind {
  %result = callbr <4 x i32> asm "jc ${2:l}", "=x,0,!i"(<4 x i32> %value) to label %same [label %zero]
same:
  ret <4 x i32> %result
zero:
  ret <4 x i32> zeroinitializer
}

; Outputs that stand for clobbers cost nothing.
define i32 @compared(<32 x i8> %bytes) nounwind {
  %all = call { i32, float, i16 } asm inteldialect "vptestmb $0, $3, ${3:t}; vmovaps ${1:g}, ${3:g}", "=k,={xmm31},={k1},x,~{tmm0},~{mm0},~{st}"(<32 x i8> %bytes)
  %mask = extractvalue { i32, float, i16 } %all, 0
  ret i32 %mask
}
