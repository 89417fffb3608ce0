; THUMB: exit 42

define i64 @sum(ptr %place, i64 %other) noinline {
  %byte = load i8, ptr %place
  %low = zext i8 %byte to i64
  %word = zext i8 %byte to i32
  %wide = zext i32 %word to i64
  %high = shl i64 %wide, 32
  %both = or i64 %high, %low
  %sum = add i64 %both, %other
  ret i64 %sum
}

@byte = global i8 42
define i32 @main() {
  %sum = call i64 @sum(ptr @byte, i64 5)
  %upper = lshr i64 %sum, 32
  %result = trunc i64 %upper to i32
  ret i32 %result
}
