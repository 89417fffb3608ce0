; VERDICT: unknown
; A pointer that is loaded from where an integer was stored (a C union, a tagged pointer) works under LLVM and `bezoar run`;
; SROA makes it `inttoptr`. So using it must not count as undefined and thereby prove that `+ 1` may become `- 1`.

define i32 @src(ptr noundef %slot, i64 noundef %a) {
  store i64 %a, ptr %slot
  %p = load ptr, ptr %slot
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  ret i32 %w
}

define i32 @tgt(ptr noundef %slot, i64 noundef %a) {
  store i64 %a, ptr %slot
  %p = load ptr, ptr %slot
  %v = load i32, ptr %p
  %w = sub i32 %v, 1
  ret i32 %w
}
