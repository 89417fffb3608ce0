; EXPECT: exit 7
; A three-lane vector is stored as four lanes, as clang does.
define i32 @first(i32 %value) {
  %slot = alloca <4 x i32>
  %lanes = insertelement <4 x i32> <i32 0, i32 1, i32 2, i32 poison>, i32 %value, i32 0
  store <4 x i32> %lanes, ptr %slot
  %lane = load i32, ptr %slot
  ret i32 %lane
}

define i32 @main() {
  %lane = call i32 @first(i32 7)
  ret i32 %lane
}
