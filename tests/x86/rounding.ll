; EXPECT: exit 0
; STDOUT: 0 1 0 0 0 0 0 0.25
; STDOUT: -3 -2 -2 -2 -2 -3 -2 -0.4
; STDOUT: -1 -0 -0 -0 -0 -1 0 -2
; STDOUT: 4503599627370497 4503599627370497 4503599627370497 4503599627370497 4503599627370497 4503599627370497 4503599627370497 2.22e-16

@format = constant [46 x i8] c"%.17g %.17g %.17g %.17g %.17g %.17g %ld %.3g\0A\00"
declare i32 @printf(ptr, ...)

define void @show(double %x, i1 %squares) noinline "target-features"="+sse4.1" {
  %floor = call double @llvm.floor(double %x)
  %ceil = call double @llvm.ceil(double %x)
  %trunc = call double @llvm.trunc(double %x)
  %rint = call double @llvm.rint(double %x)
  %even = call double @llvm.roundeven(double %x)
  %round = call double @llvm.round(double %x)
  %long = call i64 @llvm.lrint.i64.f64(double %x)
  %square = call double @llvm.powi(double %x, i32 2)
  %inverse = call double @llvm.powi(double %x, i32 -1)
  %power = select i1 %squares, double %square, double %inverse
  call i32 (ptr, ...) @printf(ptr @format, double %floor, double %ceil, double %trunc, double %rint, double %even, double %round, i64 %long, double %power)
  ret void
}

define i32 @main() {
  ; The number just below one half.
  call void @show(double 0x3FDFFFFFFFFFFFFF, i1 true)
  call void @show(double -2.5, i1 false)
  call void @show(double -0.5, i1 false)
  ; Adding a half to this one would round up.
  call void @show(double 4503599627370497.0, i1 false)
  ret i32 0
}
