; VERDICT: counterexample
; Wrong. The target may pass another value in each round.

declare void @take(i8)
declare i1 @more()

define void @src(i8 %x) {
entry:
  %f = freeze i8 %x
  br label %loop
loop:
  call void @take(i8 %f)
  %c = call i1 @more()
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @tgt(i8 %x) {
entry:
  br label %loop
loop:
  %f = freeze i8 %x
  call void @take(i8 %f)
  %c = call i1 @more()
  br i1 %c, label %loop, label %done
done:
  ret void
}
