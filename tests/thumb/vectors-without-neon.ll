; Without NEON each lane is an argument of its own, and the first is aligned; with it, a vector goes where doubles would.
; RUN: llc -mtriple=thumbv7-linux-gnueabihf -o -
; RUN: llc -mtriple=thumbv7-linux-gnueabihf -mattr=+neon -o -
define i32 @first_lane(i32 %skipped, <2 x i32> %lanes) nounwind {
  %lane = extractelement <2 x i32> %lanes, i32 0
  ret i32 %lane
}
