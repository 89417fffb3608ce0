; PASSES: instcombine
declare double @sqrt(double)
declare double @pow(double, double)

define float @half_of_the_magnitude(float %x) {
  %wide = fpext float %x to double
  %magnitude = call double @llvm.fabs.f64(double %wide)
  %half = fdiv ninf double %magnitude, 2.0
  %r = fptrunc double %half to float
  ret float %r
}

define float @positive_part(float %x) {
  %wide = fpext float %x to double
  %positive = fcmp ogt double %wide, 0.0
  %part = select i1 %positive, double %wide, double 0.0
  %r = fptrunc double %part to float
  ret float %r
}

define float @scaled_byte(i8 %x) {
  %int = zext i8 %x to i32
  %wide = sitofp i32 %int to double
  %scaled = fdiv double %wide, 255.0
  %r = fptrunc double %scaled to float
  ret float %r
}

define <2 x float> @allowed_reciprocal(<2 x float> %x) {
  %r = fdiv arcp <2 x float> %x, splat (float 5.0)
  ret <2 x float> %r
}

define double @length(double noundef %x, double %y) {
  %xx = call double @pow(double %x, double 2.0)
  %yy = call double @llvm.powi.f64.i32(double %y, i32 2)
  %sum = fadd double %xx, %yy
  %r = call double @sqrt(double %sum)
  ret double %r
}

define double @inverse_fifth_power(double noundef %x) {
  %r = call double @llvm.powi.f64.i32(double %x, i32 -5)
  ret double %r
}

; The other functions stay as they are.
define float @tenth(float %x) {
  %wide = fpext float %x to double
  %tenth = fmul double %wide, 0.1
  %r = fptrunc double %tenth to float
  ret float %r
}

define float @rounds_twice(float %x, i32 %n) {
  %wide = fpext float %x to double
  %product = fmul double %wide, 3.0
  %sum = fadd double %product, 1.0
  %first = fptrunc double %sum to float
  %large = sitofp i32 %n to double
  %scaled = fmul double %large, 3.0
  %second = fptrunc double %scaled to float
  %r = fadd float %first, %second
  ret float %r
}

define float @reciprocal_is_subnormal(float %x) {
  %r = fdiv float %x, 0x47E0000000000000
  ret float %r
}

define double @root_may_set_errno(double %x) {
  %r = call double @sqrt(double %x)
  ret double %r
}
