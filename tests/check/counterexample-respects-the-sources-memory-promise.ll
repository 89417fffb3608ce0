; VERDICT: unknown
; The source promises not to read through its arguments, so its load is undefined (Language Reference, `memory`), and
; anything refines that path. A counterexample may not run through it.

define i8 @src(ptr noundef %p, i1 noundef %c) memory(read, argmem: none) {
  br i1 %c, label %read, label %done
read:
  %byte = load i8, ptr %p
  ret i8 %byte
done:
  ret i8 0
}

define i8 @tgt(ptr noundef %p, i1 noundef %c) memory(read, argmem: none) {
  ret i8 0
}
