; RUN: llc -mtriple=bpfel -o -
define i32 @half_of(i32 %count) {
  %real = sitofp i32 %count to float ; <- floats
  %half = fmul float %real, 0.5
  %whole = fptosi float %half to i32
  ret i32 %whole
}
