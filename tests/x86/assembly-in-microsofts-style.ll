; Operands in memory stand for a callee and for arrays, and numbers have a `$`.
; RUN: llc -O2 -o -

@table = dso_local global [8 x i32] zeroinitializer
declare void @callee()

define void @block() nounwind {
  call void asm sideeffect inteldialect "call ${0:P}; mov eax, $1[$$4]; add eax, $1[rcx * $$4]", "*m,*m,~{eax}"(ptr elementtype(void ()) @callee, ptr elementtype([8 x i32]) @table)
  ret void
}
