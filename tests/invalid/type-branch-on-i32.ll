; RUN: verify
define i32 @truthy(i32 %x) {
entry:
  br i32 %x, label %yes, label %no  ; <- ERROR
yes:
  ret i32 1
no:
  ret i32 0
}
