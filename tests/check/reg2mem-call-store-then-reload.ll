; VERDICT: proved
; The call's result is stored to its slot before the slot is read.
declare i32 @produce()

define i32 @src() {
entry:
  %v = call i32 @produce()
  br label %done
done:
  %r = phi i32 [ %v, %entry ]
  ret i32 %r
}

define i32 @tgt() {
entry:
  %slot = alloca i32, align 4
  %v = call i32 @produce()
  store i32 %v, ptr %slot, align 4
  br label %done
done:
  %r = load i32, ptr %slot, align 4
  ret i32 %r
}
