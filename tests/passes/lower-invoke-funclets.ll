; PASSES: lower-invoke

declare i32 @__CxxFrameHandler3(...)
declare void @work()

; The phi in `outer` keeps the edge from `cleanupret`, which is no invoke.
define void @f(ptr %p) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @work() to label %next unwind label %outer
next:
  invoke void @work() to label %done unwind label %inner
inner:
  %first = cleanuppad within none []
  invoke void @work() [ "funclet"(token %first) ] to label %cleaned unwind label %outer
cleaned:
  cleanupret from %first unwind label %outer
outer:
  %stage = phi i32 [ 1, %entry ], [ 2, %cleaned ], [ 3, %inner ]
  %second = cleanuppad within none []
  store i32 %stage, ptr %p
  cleanupret from %second unwind to caller
done:
  ret void
}
