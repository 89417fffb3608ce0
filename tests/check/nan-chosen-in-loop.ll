; VERDICT: counterexample
; Wrong. Each division may give another NaN.

declare void @take(float)
declare i1 @more()

define void @src(float noundef %x) {
entry:
  %q = fdiv float %x, %x
  br label %loop
loop:
  call void @take(float %q)
  %c = call i1 @more()
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @tgt(float noundef %x) {
entry:
  br label %loop
loop:
  %q = fdiv float %x, %x
  call void @take(float %q)
  %c = call i1 @more()
  br i1 %c, label %loop, label %done
done:
  ret void
}
