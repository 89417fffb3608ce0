; THUMB: exit 0

define i32 @swap(i32 %input) noinline {
  %half = trunc i32 %input to i16
  %swapped = call zeroext i16 @llvm.bswap.i16(i16 %half)
  %wide = zext i16 %swapped to i32
  ret i32 %wide
}

define i32 @main() {
  %swapped = call i32 @swap(i32 707395585)
  %upper = lshr i32 %swapped, 16
  ret i32 %upper
}
