; PASSES: always-inline

declare void @note()

define internal i1 @is_small(double %x) alwaysinline {
  %root = call double @llvm.sqrt.f64(double %x)
  %half = fmul double %root, 0.5
  %whole = fptosi double %half to i64
  %short = trunc i64 %whole to i32
  call void @note()
  %small = fcmp olt double %half, 1.0
  ret i1 %small
}

define i1 @strict(double %x) strictfp {
  %small = call i1 @is_small(double %x) strictfp
  ret i1 %small
}
