; EXPECT: exit 3

declare i32 @fork()
declare i32 @wait(ptr)
declare void @exit(i32)

define i32 @main() {
  %status = alloca i32
  %child = call i32 @fork()
  %is_child = icmp eq i32 %child, 0
  br i1 %is_child, label %leave, label %wait
leave:
  call void @exit(i32 3)
  unreachable
wait:
  call i32 @wait(ptr %status)
  %word = load i32, ptr %status
  %code = lshr i32 %word, 8
  ret i32 %code
}
