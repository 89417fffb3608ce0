; A macro of the module counts across functions, and a variable keeps a label of another function.
; RUN: run --jit -O2

module asm ".set .Lcount, 0"
module asm ".macro next register; .set .Lcount, .Lcount + 1; mov $.Lcount, \5Cregister; .endm"

define i32 @first() noinline {
  %one = call i32 asm sideeffect "next $0; .pushsection .rodata; .set .Lword, .; .long 40; .popsection", "=r"()
  ret i32 %one
}

define i32 @main() {
  %one = call i32 @first()
  %rest = call i32 asm sideeffect "next $0; add .Lword(%rip), $0; .purgem next; .warning \22counted twice\22", "=r"()
  %sum = add i32 %one, %rest
  ret i32 %sum
}
