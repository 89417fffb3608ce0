; RUN: verify
declare void @fine(i8 zeroext)

define void @take(ptr zeroext %p) {  ; <- ERROR
entry:
  ret void
}
