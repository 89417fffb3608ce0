; RUN: llc -mtriple=bpfel -mcpu=v3 -O2 -o -
; One zero serves a run of stores, but none after assembly, a call or a label.

declare void @use(ptr)

define void @clear(ptr %out, i64 %count) {
  call void @llvm.memset.p0.i64(ptr align 8 %out, i8 0, i64 24, i1 false)
  call void asm sideeffect "r0 = 1", "~{r0}"()
  store volatile i64 0, ptr %out
  call void @use(ptr %out)
  store volatile i64 0, ptr %out
  br label %loop

loop:
  store volatile i64 0, ptr %out
  %now = load volatile i64, ptr %out
  %again = icmp ne i64 %now, %count
  br i1 %again, label %loop, label %end

end:
  ret void
}
