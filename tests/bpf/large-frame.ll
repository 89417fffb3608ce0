; RUN: llc -mtriple=bpfel -o -
declare void @fill(ptr, ptr)

define void @copy_names() {
  %short = alloca [200 x i8] ; <- second
  %long = alloca [400 x i8] ; <- first
  call void @fill(ptr %short, ptr %long)
  ret void
}
