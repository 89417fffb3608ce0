; RUN: llc -mtriple=thumbv7-apple-ios -o -
declare i32 @__CxxFrameHandler3(...)
declare void @work()

define void @guarded() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @work() to label %done unwind label %dispatch
dispatch:
  %handlers = catchswitch within none [label %handler] unwind to caller
handler:
  %caught = catchpad within %handlers []
  catchret from %caught to label %done
done:
  ret void
}
