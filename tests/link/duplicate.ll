; RUN: link -S duplicate.part

define i32 @answer() { ; <- ERROR
  ret i32 42
}
