; VERDICT: unknown

define i1 @src() {
  %slot = alloca i8, align 1
  store i8 1, ptr %slot, align 1
  ret i1 true
}

define i1 @tgt() {
  %slot = alloca i8, align 1
  store i8 1, ptr %slot, align 1
  %flag = load i1, ptr %slot, align 1
  ret i1 %flag
}
