; Thumb instructions lie at even addresses, also when they are optimised for size and follow a byte of data.
; THUMB: exit 0
module asm ".section .text.odd, \22ax\22, %progbits"
module asm ".byte 1"

define i32 @main() optsize section ".text.odd" {
  ret i32 0
}
