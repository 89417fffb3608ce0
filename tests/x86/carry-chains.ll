; EXPECT: exit 47
; A carry that comes in as 2, one that is also used as a number, and one that has to outlast a multiplication.

define i32 @chain(i8 %in, i32 %ones, i32 %five) noinline {
  %first = call { i8, i32 } @llvm.x86.addcarry.32(i8 %in, i32 %ones, i32 0)
  %carry0 = extractvalue { i8, i32 } %first, 0
  %zero = extractvalue { i8, i32 } %first, 1
  %second = call { i8, i32 } @llvm.x86.subborrow.32(i8 %carry0, i32 %five, i32 %five)
  %carry1 = extractvalue { i8, i32 } %second, 0
  %minus_one = extractvalue { i8, i32 } %second, 1
  %third = call { i8, i32 } @llvm.x86.addcarry.32(i8 %carry1, i32 %minus_one, i32 %five)
  %carry2 = extractvalue { i8, i32 } %third, 0
  %five_again = extractvalue { i8, i32 } %third, 1
  %product = mul i32 %five_again, %five
  %fourth = call { i8, i32 } @llvm.x86.addcarry.32(i8 %carry2, i32 %product, i32 20)
  %sum = extractvalue { i8, i32 } %fourth, 1
  %number = zext i8 %carry0 to i32
  %more = add i32 %sum, %number
  %all = add i32 %more, %zero
  ret i32 %all
}

define i32 @main(i32 %one) {
  %ones = sub i32 0, %one
  %five = add i32 %one, 4
  %narrow = trunc i32 %one to i8
  %two = add i8 %narrow, %narrow
  %status = call i32 @chain(i8 %two, i32 %ones, i32 %five)
  ret i32 %status
}
