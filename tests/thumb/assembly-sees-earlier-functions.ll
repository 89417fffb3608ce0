; A function's sizing pass sees the macros and constants of earlier functions, as its real pass does.
; THUMB: exit 9

define i32 @first() noinline {
  %one = call i32 asm sideeffect ".macro pick register\0A movw \5Cregister, #step\0A .endm\0A .set step, 1\0A pick $0", "=r"()
  ret i32 %one
}

define i32 @second(i32 %flag) noinline {
  %is_set = icmp ne i32 %flag, 0
  br i1 %is_set, label %picks, label %skips
picks:
  %eight = call i32 asm sideeffect ".set step, step + 7\0A pick $0", "=r"()
  ret i32 %eight
skips:
  ret i32 0
}

define i32 @main() {
  %one = call i32 @first()
  %eight = call i32 @second(i32 %one)
  %status = add i32 %one, %eight
  ret i32 %status
}
