; EXPECT: exit 12
; A variable, its alias and `llvm.threadlocal.address` all reach the thread's one instance.

@counter = thread_local global i32 5
@other_name = thread_local alias i32, ptr @counter

define i32 @main() {
  %own = call ptr @llvm.threadlocal.address.p0(ptr @counter)
  %old = load i32, ptr %own
  %new = add i32 %old, 7
  store i32 %new, ptr @other_name
  %status = load i32, ptr @counter
  ret i32 %status
}
