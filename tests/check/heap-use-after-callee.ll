; VERDICT: unknown

declare ptr @malloc(i64)
declare void @destroy(ptr)

define void @src() {
entry:
  %object = call ptr @malloc(i64 4)
  %is_null = icmp eq ptr %object, null
  br i1 %is_null, label %exit, label %release
release:
  call void @destroy(ptr %object)
  br label %exit
exit:
  ret void
}

define void @tgt() {
entry:
  %object = call ptr @malloc(i64 4)
  %is_null = icmp eq ptr %object, null
  br i1 %is_null, label %exit, label %release
release:
  call void @destroy(ptr %object)
  %unused = load i32, ptr %object, align 4
  br label %exit
exit:
  ret void
}
