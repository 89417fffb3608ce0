; RUN: llc -O2 -mtriple=thumbv7m-none-eabi -o -

declare void @a()
declare void @b()
declare void @c()
declare void @d()

define void @dispatch(i32 %code) nounwind "no-jump-tables"="true" {
  switch i32 %code, label %done [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d ]
a:
  tail call void @a()
  ret void
b:
  tail call void @b()
  ret void
c:
  tail call void @c()
  ret void
d:
  tail call void @d()
  ret void
done:
  ret void
}
