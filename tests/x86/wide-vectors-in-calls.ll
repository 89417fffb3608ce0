; RUN: llc -O2 -o -
; Where each vector is passed, how much of it is spilled, and where the upper halves are cleared.

declare void @plain()
declare preserve_allcc void @preserving()
declare void @variadic(<8 x float>, ...)

define <8 x float> @spilled_at_its_size(<8 x float> %wide, double %narrow, ptr %to) #0 {
  call void @plain()
  store double %narrow, ptr %to
  ret <8 x float> %wide
}

define float @first_lane(<8 x float> %wide) #0 {
  %lane = extractelement <8 x float> %wide, i32 0
  ret float %lane
}

; LLVM's code for this convention clears the upper halves, although it has saved them.
define <16 x float> @not_trusted_to_be_preserved(<16 x float> %first, <16 x float> %second) #1 {
  call preserve_allcc void @preserving()
  ret <16 x float> %second
}

define void @on_the_aligned_stack(<8 x float> %wide) #0 {
  call void (<8 x float>, ...) @variadic(<8 x float> %wide, double 1.0, <8 x float> %wide)
  ret void
}

define <16 x float> @in_one_register(<16 x float> %first, <16 x float> %second) #1 {
  ret <16 x float> %second
}

define <16 x float> @in_two_registers(<16 x float> %first, <16 x float> %second) #1 "min-legal-vector-width"="256" {
  ret <16 x float> %second
}

define <16 x float> @tuned_for_one(<16 x float> %first, <16 x float> %second) #1 "min-legal-vector-width"="256" "tune-cpu"="znver4" {
  ret <16 x float> %second
}

define <16 x i32> @masked(<16 x i32> %a, <16 x i32> %b, i16 %bits) #1 "zero-call-used-regs"="used" {
  %given = bitcast i16 %bits to <16 x i1>
  %below = icmp ult <16 x i32> %a, %b
  %mask = and <16 x i1> %given, %below
  %sum = add <16 x i32> %a, %b
  %result = select <16 x i1> %mask, <16 x i32> %sum, <16 x i32> %a
  ret <16 x i32> %result
}

attributes #0 = { nounwind "target-features"="+avx" }
attributes #1 = { nounwind "target-cpu"="x86-64-v4" }
