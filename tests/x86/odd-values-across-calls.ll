; RUN: llc -O2 -o -

; Each listing has the values where LLVM has them.

; In rax, rdx and rcx.
define <3 x i64> @three_words() nounwind {
  ret <3 x i64> <i64 1, i64 2, i64 3>
}

; In xmm0, xmm1 and st(0).
define <3 x double> @three_doubles() nounwind {
  ret <3 x double> zeroinitializer
}

; In xmm0, xmm1 and xmm2.
define fastcc <3 x double> @three_fast_doubles() nounwind {
  ret <3 x double> zeroinitializer
}

; Through memory.
define [4 x half] @four_halves() nounwind {
  ret [4 x half] zeroinitializer
}

; In r12 and then edi.
define preserve_nonecc i8 @narrow(i64 %wide, i8 %narrow) nounwind {
  ret i8 %narrow
}

; Through memory.
define [3 x fp128] @three_quads() nounwind {
  ret [3 x fp128] zeroinitializer
}

; In edi, esi and edx.
define i8 @third_byte(<3 x i8> %bytes) nounwind {
  %third = extractelement <3 x i8> %bytes, i32 2
  ret i8 %third
}

; In xmm0, with lanes of 32 bits.
define <4 x i24> @promoted() nounwind {
  ret <4 x i24> <i24 1, i24 2, i24 3, i24 4>
}

; The lane takes four registers, so the result comes from r8.
define i64 @after_a_long_lane(<1 x i192> %long, i64 %next) nounwind {
  ret i64 %next
}

; As a vector it takes sixteen bytes of the stack, so the result is 24 bytes up.
define double @after_one_half([8 x double], <1 x half> %half, double %next) nounwind {
  ret double %next
}

; Only a whole `i128` is never split between r9 and the stack.
define i96 @split(i64, i64, i64, i64, i64, i96 %wide) nounwind {
  ret i96 %wide
}

define i128 @unsplit(i64, i64, i64, i64, i64, i128 %wide) nounwind {
  ret i128 %wide
}
