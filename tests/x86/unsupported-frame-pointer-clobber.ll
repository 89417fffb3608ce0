; RUN: llc -o /dev/null

define void @framed() "frame-pointer"="all" { ; <- ERROR
  call void asm sideeffect "xorl %ebp, %ebp", "~{rbp}"()
  ret void
}
