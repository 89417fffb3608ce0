; VERDICT: unknown

define i1 @src(float %number) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %is_zero = fcmp oeq float %number, 0.0
  ret i1 %is_zero
}

define i1 @tgt(float %number) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %is_zero = call i1 @llvm.is.fpclass.f32(float %number, i32 96)
  ret i1 %is_zero
}
