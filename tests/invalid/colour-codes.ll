; RUN: verify
[1mdefine[0m void @copied_from_a_log() {  ; <- ERROR
  ret void
}
