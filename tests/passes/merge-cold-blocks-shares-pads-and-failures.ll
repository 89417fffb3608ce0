; The two aborts are merged, and then their pads. The failures of @apart differ in an argument, in what they give a phi,
; or must not be merged.
; PASSES: merge-cold-blocks

declare i32 @personality(...)
declare void @work()
declare void @fail(i32) noreturn
declare void @note() cold

define void @shared() personality ptr @personality {
  invoke void @work() to label %next unwind label %pad1
next:
  invoke void @work() to label %end unwind label %pad2
pad1:
  %e1 = landingpad { ptr, i32 } filter [0 x ptr] zeroinitializer
  br label %abort1
pad2:
  %e2 = landingpad { ptr, i32 } filter [0 x ptr] zeroinitializer
  br label %abort2
abort1:
  call void @fail(i32 1)
  unreachable
abort2:
  call void @fail(i32 1)
  unreachable
end:
  ret void
}

define i32 @apart(i32 %x) {
entry:
  switch i32 %x, label %end [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %e  i32 5, label %f ]
a:
  call void @fail(i32 1)
  unreachable
b:
  call void @fail(i32 2)
  unreachable
c:
  call void @fail(i32 3) nomerge
  unreachable
d:
  call void @fail(i32 3) nomerge
  unreachable
e:
  call void @note()
  br label %end
f:
  call void @note()
  br label %end
end:
  %r = phi i32 [ 0, %entry ], [ 1, %e ], [ 2, %f ]
  ret i32 %r
}
