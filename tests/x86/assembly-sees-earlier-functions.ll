; Inline assembly sees the labels, constants and macros of the module's assembly and of earlier functions.
; RUN: llc -O2 -o -

module asm "in_module: .byte 1"
module asm ".set count, 1"

define void @first() {
  call void asm sideeffect ".ifndef once; .pushsection .data; once: .byte 2; .popsection; .endif", ""()
  call void asm sideeffect ".macro twice; .byte 3, 3; .endm", ""()
  ret void
}

define void @plain() {
  ret void
}

define void @second() {
  call void asm sideeffect ".ifndef once; .pushsection .data; once: .byte 2; .popsection; .endif", ""()
  call void asm sideeffect "twice", ""()
  call void asm sideeffect ".ifdef in_module; .byte 4; .endif; .ifdef plain; .byte 5; .endif", ""()
  call void asm sideeffect ".ifdef last; .byte 6; .endif; .set .Lstep, 7", ""()
  ret void
}

define void @last() {
  call void asm sideeffect ".byte .Lstep, count", ""()
  ret void
}
