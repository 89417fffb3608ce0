; A declaration may say that `rint` touches no memory, but a `strictfp` call of it depends on the rounding mode.
; PASSES: licm,gvn

declare double @rint(double) memory(none) nounwind willreturn speculatable
declare i32 @fesetround(i32)

define void @in_each_mode(double %x, ptr %out) strictfp {
entry:
  br label %loop
loop:
  %mode = phi i32 [ 0, %entry ], [ %next, %loop ]
  %failed = call i32 @fesetround(i32 %mode) strictfp
  %rounded = call double @rint(double %x) strictfp
  store volatile double %rounded, ptr %out
  %next = add i32 %mode, 1024
  %more = icmp ult i32 %next, 4096
  br i1 %more, label %loop, label %done
done:
  ret void
}
