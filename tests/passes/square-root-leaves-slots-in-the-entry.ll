; A slot of a fixed size stays in the entry block, and so in the frame.
; PASSES: partially-inline-libcalls
target triple = "x86_64-unknown-linux-gnu"

declare double @sqrt(double)
declare void @use(ptr, ptr)

define double @f(double noundef %x, i64 %n) {
entry:
  %root = call double @sqrt(double %x)
  %fixed = alloca double
  %sized = alloca double, i64 %n
  call void @use(ptr %fixed, ptr %sized)
  ret double %root
}
