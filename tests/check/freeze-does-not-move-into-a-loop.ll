; VERDICT: counterexample
; The source passes one value in all rounds. The target freezes anew in each, and may pass different ones (Language Reference,
; `freeze`).

declare void @use(i32 noundef)

define void @src(i32 noundef %n) {
e:
  %u = xor i32 undef, 1
  %f = freeze i32 %u
  br label %l
l:
  %i = phi i32 [0, %e], [%j, %l]
  call void @use(i32 %f)
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, %n
  br i1 %c, label %l, label %x
x:
  ret void
}

define void @tgt(i32 noundef %n) {
e:
  br label %l
l:
  %i = phi i32 [0, %e], [%j, %l]
  %g = freeze i32 undef
  %f = xor i32 %g, 1
  call void @use(i32 %f)
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, %n
  br i1 %c, label %l, label %x
x:
  ret void
}
