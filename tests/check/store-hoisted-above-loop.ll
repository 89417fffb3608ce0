; VERDICT: unknown
; Wrong. If the loop never ends, the source never stores.

@g = global i32 0

define void @src(i1 noundef %c) {
entry:
  br label %loop
loop:
  br i1 %c, label %loop, label %done
done:
  store i32 1, ptr @g
  ret void
}

define void @tgt(i1 noundef %c) {
entry:
  store i32 1, ptr @g
  br label %loop
loop:
  br i1 %c, label %loop, label %done
done:
  ret void
}
