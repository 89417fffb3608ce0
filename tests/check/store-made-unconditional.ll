; VERDICT: unknown
; Wrong. Without `%c`, the source leaves the global alone.

@g = global i32 0

define void @src(i1 noundef %c) {
  br i1 %c, label %set, label %done
set:
  store i32 1, ptr @g
  br label %done
done:
  ret void
}

define void @tgt(i1 noundef %c) {
  %old = load i32, ptr @g
  %new = select i1 %c, i32 1, i32 %old
  store i32 %new, ptr @g
  ret void
}
