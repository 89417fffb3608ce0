; VERDICT: counterexample
; Wrong. No one value is each of the counter's.

declare void @take(i8)
declare i1 @more()

define void @src() {
entry:
  %f = freeze i8 poison
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @take(i8 %f)
  %next = add i8 %i, 1
  %c = call i1 @more()
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @tgt() {
entry:
  %f = freeze i8 poison
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @take(i8 %i)
  %next = add i8 %i, 1
  %c = call i1 @more()
  br i1 %c, label %loop, label %done
done:
  ret void
}
