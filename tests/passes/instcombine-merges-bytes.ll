; PASSES: instcombine

declare i32 @memcmp(ptr, ptr, i64) nounwind willreturn memory(argmem: read)

define i16 @big_endian(ptr %bytes, i64 %i) {
  %j = add i64 %i, 1
  %first = getelementptr i8, ptr %bytes, i64 %i
  %second = getelementptr i8, ptr %bytes, i64 %j
  %high = load i8, ptr %first
  %low = load i8, ptr %second
  %wide_high = zext i8 %high to i16
  %wide_low = zext i8 %low to i16
  %shifted = shl i16 %wide_high, 8
  %word = or i16 %shifted, %wide_low
  ret i16 %word
}

; The store may change the first byte, so the loads stay.
define i16 @store_between(ptr %bytes, ptr %other) {
  %second = getelementptr i8, ptr %bytes, i64 1
  %low = load i8, ptr %bytes
  store i8 0, ptr %other
  %high = load i8, ptr %second
  %wide_high = zext i8 %high to i16
  %wide_low = zext i8 %low to i16
  %shifted = shl i16 %wide_high, 8
  %word = or i16 %shifted, %wide_low
  ret i16 %word
}

define i32 @swapped(i32 %x) {
  %a = shl i32 %x, 24
  %b.moved = shl i32 %x, 8
  %b = and i32 %b.moved, 16711680
  %c.moved = lshr i32 %x, 8
  %c = and i32 %c.moved, 65280
  %d = lshr i32 %x, 24
  %ab = or i32 %a, %b
  %abc = or i32 %ab, %c
  %all = or i32 %abc, %d
  ret i32 %all
}

@keyword = constant [5 x i8] c"while"

define i1 @is_keyword(ptr %word) {
  %order = call i32 @memcmp(ptr %word, ptr @keyword, i64 5)
  %is_equal = icmp eq i32 %order, 0
  ret i1 %is_equal
}

define i1 @changed_after_the_call(ptr %word) {
  %order = call i32 @memcmp(ptr %word, ptr @keyword, i64 5)
  store i8 0, ptr %word
  %is_equal = icmp eq i32 %order, 0
  ret i1 %is_equal
}
