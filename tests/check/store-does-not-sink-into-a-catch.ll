; VERDICT: counterexample
; An exception of another type passes the pad, and so the store.

declare void @f() memory(inaccessiblemem: readwrite)
declare i32 @p(...)
@t = external constant i8
@g = global i8 0

define void @src() personality ptr @p {
  store i8 1, ptr @g
  invoke void @f() to label %d unwind label %l
l:
  %e = landingpad {ptr,i32} catch ptr @t
  ret void
d:
  ret void
}

define void @tgt() personality ptr @p {
  invoke void @f() to label %d unwind label %l
l:
  %e = landingpad {ptr,i32} catch ptr @t
  store i8 1, ptr @g
  ret void
d:
  store i8 1, ptr @g
  ret void
}
