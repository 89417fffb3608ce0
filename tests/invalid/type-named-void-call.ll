; RUN: verify
declare void @flush()

define void @finish() {
entry:
  %r = call void @flush()  ; <- ERROR
  ret void
}
