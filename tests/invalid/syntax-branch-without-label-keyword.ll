; RUN: verify
define void @spin(i1 %c) {
entry:
  br i1 %c, %yes, %no  ; <- ERROR
yes:
  ret void
no:
  ret void
}
