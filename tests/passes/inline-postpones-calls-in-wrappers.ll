; Both wrappers postpone their calls. Since @f does not take the outer one in, they are inlined after all, the inner first.
; RUN: opt -S -verify-each -passes=inline -pass-remarks=inline -pass-remarks-missed=inline

define internal void @work(ptr %p) {
  store volatile i32 1, ptr %p
  store volatile i32 2, ptr %p
  store volatile i32 3, ptr %p
  store volatile i32 4, ptr %p
  store volatile i32 5, ptr %p
  store volatile i32 6, ptr %p
  store volatile i32 7, ptr %p
  store volatile i32 8, ptr %p
  store volatile i32 9, ptr %p
  store volatile i32 10, ptr %p
  store volatile i32 11, ptr %p
  store volatile i32 12, ptr %p
  ret void
}

define internal void @inner(ptr %p) {
  call void @work(ptr %p)
  store volatile i32 1, ptr %p
  store volatile i32 2, ptr %p
  store volatile i32 3, ptr %p
  store volatile i32 4, ptr %p
  store volatile i32 5, ptr %p
  store volatile i32 6, ptr %p
  store volatile i32 7, ptr %p
  store volatile i32 8, ptr %p
  store volatile i32 9, ptr %p
  store volatile i32 10, ptr %p
  ret void
}

define internal void @outer(ptr %p) {
  call void @inner(ptr %p)
  ret void
}

define void @f(ptr %p) {
  call void @outer(ptr %p) noinline
  ret void
}
