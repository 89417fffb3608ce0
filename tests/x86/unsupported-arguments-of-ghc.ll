; RUN: llc -o -
target triple = "x86_64-unknown-linux-gnu"

declare ghccc void @next(x86_fp80)

define void @caller() {
  call ghccc void @next(x86_fp80 0xK3FFF8000000000000000) ; <- HERE
  ret void
}
