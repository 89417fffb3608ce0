; EXPECT: exit 4

define i32 @main() strictfp {
  %quotient = call double @llvm.experimental.constrained.fdiv.f64(double 6.0, double 2.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %three = call i32 @llvm.experimental.constrained.fptosi.i32.f64(double %quotient, metadata !"fpexcept.strict") strictfp
  %to_nearest = call i32 @llvm.get.rounding() strictfp
  %status = add i32 %three, %to_nearest
  ret i32 %status
}
