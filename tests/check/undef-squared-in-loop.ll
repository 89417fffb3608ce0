; VERDICT: proved
; Right. Both sides use the loaded value twice.

declare i1 @more()

define void @src(ptr %p) {
entry:
  br label %loop
loop:
  %x = load i32, ptr %p
  %square = mul i32 %x, %x
  %r = mul i32 %square, 2
  store i32 %r, ptr %p
  %c = call i1 @more()
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @tgt(ptr %p) {
entry:
  br label %loop
loop:
  %x = load i32, ptr %p
  %square = mul i32 %x, %x
  %r = shl i32 %square, 1
  store i32 %r, ptr %p
  %c = call i1 @more()
  br i1 %c, label %loop, label %done
done:
  ret void
}
