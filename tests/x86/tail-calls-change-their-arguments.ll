; Tail calls that grow, shrink and swap their stack arguments take no stack.
; EXPECT: exit 42
target triple = "x86_64-unknown-linux-gnu"

@stack = global i64 0

define tailcc i64 @few(i64 %left, i64 %sum) noinline {
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %done, label %again
done:
  %slot = call ptr @llvm.stacksave()
  %number = ptrtoint ptr %slot to i64
  store i64 %number, ptr @stack
  ret i64 %sum
again:
  %result = tail call tailcc i64 @many(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 %sum, i64 %left, i64 3, i64 4)
  ret i64 %result
}

define tailcc i64 @many(i64, i64, i64, i64, i64, i64, i64 %sum, i64 %left, i64 %three, i64 %four) noinline {
  %room = alloca i8, i64 %three, align 64
  store volatile i8 0, ptr %room
  %result = musttail call tailcc i64 @swapped(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 %left, i64 %sum, i64 %four, i64 %three)
  ret i64 %result
}

define tailcc i64 @swapped(i64, i64, i64, i64, i64, i64, i64 %left, i64 %sum, i64 %four, i64 %three) noinline {
  %one = sub i64 %four, %three
  %fewer = sub i64 %left, %one
  %more = add i64 %sum, %one
  %result = tail call tailcc i64 @few(i64 %fewer, i64 %more)
  ret i64 %result
}

define i32 @main() {
  %once = call tailcc i64 @few(i64 1, i64 0)
  %shallow = load i64, ptr @stack
  %often = call tailcc i64 @few(i64 1000, i64 -959)
  %deep = load i64, ptr @stack
  %growth = sub i64 %deep, %shallow
  %sum = add i64 %once, %often
  %both = add i64 %sum, %growth
  %status = trunc i64 %both to i32
  ret i32 %status
}
