; VERDICT: unknown
; Wrong. From the second round on, the phi holds what was loaded, which may be undef.

declare void @take(i8)
declare i1 @more()

define void @src(ptr %p) {
entry:
  br label %loop
loop:
  %x = phi i8 [ 0, %entry ], [ %next, %loop ]
  %r = mul i8 %x, 2
  call void @take(i8 %r)
  %next = load i8, ptr %p
  %c = call i1 @more()
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @tgt(ptr %p) {
entry:
  br label %loop
loop:
  %x = phi i8 [ 0, %entry ], [ %next, %loop ]
  %r = add i8 %x, %x
  call void @take(i8 %r)
  %next = load i8, ptr %p
  %c = call i1 @more()
  br i1 %c, label %loop, label %done
done:
  ret void
}
