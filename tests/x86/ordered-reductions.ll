; EXPECT: exit 42

@lanes = global <4 x float> <float 1.0, float 2.0, float 3.0, float 4.0>

define i32 @main() {
  %lanes = load volatile <4 x float>, ptr @lanes
  %product = call float @llvm.vector.reduce.fmul(float 1.0, <4 x float> %lanes)
  %start = fadd float %product, 8.0
  %sum = call float @llvm.vector.reduce.fadd(float %start, <4 x float> %lanes)
  %status = fptosi float %sum to i32
  ret i32 %status
}
