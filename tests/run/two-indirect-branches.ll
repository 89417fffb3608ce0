; EXPECT: exit 42
; THUMB: exit 42

define i32 @walk(i32 %input, ptr %first, ptr %second) noinline {
entry:
  br label %start
finish:
  ret i32 %product
start:
  indirectbr ptr %first, [label %compute, label %other]
compute:
  %product = mul i32 %input, 6
  indirectbr ptr %second, [label %finish, label %other]
other:
  ret i32 1
}

define i32 @main() {
  %result = call i32 @walk(i32 7, ptr blockaddress(@walk, %compute), ptr blockaddress(@walk, %finish))
  ret i32 %result
}
