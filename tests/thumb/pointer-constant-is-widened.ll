; THUMB: exit 0
; A 32-bit pointer is extended with zeros.
@wide = global i64 ptrtoint (ptr getelementptr (i8, ptr null, i32 -1) to i64)
define i32 @main() {
  %upper = load volatile i32, ptr getelementptr (i8, ptr @wide, i32 4)
  ret i32 %upper
}
