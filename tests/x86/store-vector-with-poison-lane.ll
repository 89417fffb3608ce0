; A short vector is stored as one integer. A poison lane must not take its neighbours with it.
; EXPECT: exit 31
; THUMB: exit 31

define void @fill(ptr %a, ptr %b, ptr %c, ptr %d) noinline {
  store <2 x i8> <i8 poison, i8 1>, ptr %a
  store <4 x i8> <i8 poison, i8 2, i8 undef, i8 16>, ptr %b
  store <3 x i16> <i16 poison, i16 4, i16 0>, ptr %c
  store <2 x i32> <i32 8, i32 poison>, ptr %d
  ret void
}

define i8 @byte(ptr %base, i32 %offset) {
  %address = getelementptr i8, ptr %base, i32 %offset
  %byte = load i8, ptr %address
  ret i8 %byte
}

define i32 @main() {
  %a = alloca i64, align 8
  %b = alloca i64, align 8
  %c = alloca i64, align 8
  %d = alloca i64, align 8
  call void @fill(ptr %a, ptr %b, ptr %c, ptr %d)
  %one = call i8 @byte(ptr %a, i32 1)
  %two = call i8 @byte(ptr %b, i32 1)
  %four = call i8 @byte(ptr %c, i32 2)
  %eight = call i8 @byte(ptr %d, i32 0)
  %sixteen = call i8 @byte(ptr %b, i32 3)
  %three = add i8 %one, %two
  %seven = add i8 %three, %four
  %fifteen = add i8 %seven, %eight
  %all = add i8 %fifteen, %sixteen
  %status = zext i8 %all to i32
  ret i32 %status
}
