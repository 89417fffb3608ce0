; VERDICT: proved
; On a little-endian target, byte 2 of the stored word is bits 16 to 23.
target datalayout = "e"

define i8 @src(ptr noundef %p, i32 noundef %v) {
  store i32 %v, ptr %p, align 4
  %at = getelementptr inbounds i8, ptr %p, i64 2
  %r = load i8, ptr %at, align 1
  ret i8 %r
}

define i8 @tgt(ptr noundef %p, i32 noundef %v) {
  store i32 %v, ptr %p, align 4
  %high = lshr i32 %v, 16
  %r = trunc i32 %high to i8
  ret i8 %r
}
