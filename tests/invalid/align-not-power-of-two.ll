; RUN: verify
define void @frame() {
entry:
  %rgb = alloca [3 x i32], align 12  ; <- ERROR
  store i32 0, ptr %rgb, align 4
  ret void
}
