; A maths library defines these by the intrinsics where the processor has instructions for them.
; THUMB: exit 42
define double @floor(double %x) noinline "target-features"="+fp-armv8d16" {
  %result = call double @llvm.floor(double %x)
  ret double %result
}

define float @roundf(float %x) noinline "target-cpu"="cortex-a53" {
  %result = call float @llvm.round(float %x)
  ret float %result
}

define float @fmaf(float %x, float %y, float %z) noinline "target-cpu"="cortex-a5" {
  %result = call float @llvm.fma(float %x, float %y, float %z)
  ret float %result
}

define i32 @main() {
  %floor = call double @floor(double 10.75)
  %ten = fptrunc double %floor to float
  %four = call float @roundf(float 3.5)
  %sum = call float @fmaf(float %ten, float %four, float 2.0)
  %status = fptosi float %sum to i32
  ret i32 %status
}
