; EXPECT: exit 42
; `preserve_nonecc` passes the address of a copy while it has registers, and then the object itself.

@pair = global [2 x i64] [i64 1, i64 35]

define preserve_nonecc i64 @second(i64 %a0, i64 %a1, i64 %a2, i64 %a3, i64 %a4, i64 %a5, i64 %a6, i64 %a7, i64 %a8, i64 %a9, i64 %a10, i64 %a11,
                                   ptr byval([2 x i64]) align 8 %object, i64 %more) noinline {
  %place = getelementptr i64, ptr %object, i64 1
  %value = load i64, ptr %place
  %sum = add i64 %value, %more
  ret i64 %sum
}

define i32 @main() {
  %sum = call preserve_nonecc i64 @second(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0,
                                          ptr byval([2 x i64]) align 8 @pair, i64 7)
  %status = trunc i64 %sum to i32
  ret i32 %status
}
