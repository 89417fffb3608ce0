; EXPECT: exit 1

define i32 @main() {
  %is_constant = call i1 @llvm.is.constant.f64(double 1.0)
  %status = zext i1 %is_constant to i32
  ret i32 %status
}
