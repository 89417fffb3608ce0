; EXPECT: exit 7
; PASSES: sroa
; The slot takes the type with the most lanes, so that the poison stays in its own.

define i8 @first(i8 %value) {
  %slot = alloca [32 x i8], align 32
  store <4 x i64> zeroinitializer, ptr %slot
  %lanes = insertelement <32 x i8> poison, i8 %value, i32 0
  store <32 x i8> %lanes, ptr %slot
  %words = load <16 x i16>, ptr %slot
  %bytes = load <32 x i8>, ptr %slot
  %lane = extractelement <32 x i8> %bytes, i32 0
  ret i8 %lane
}

define i32 @main() {
  %lane = call i8 @first(i8 7)
  %status = zext i8 %lane to i32
  ret i32 %status
}
