; RUN: llc -mtriple=thumbv7m-none-eabi -o -
define void @tagged() prefix i8 1 { ; <- the code would lie at an odd address
  ret void
}
