; PASSES: always-inline

declare void @work()
declare i32 @__CxxFrameHandler3(...)

define internal void @release() alwaysinline {
  call void @work()
  ret void
}

define void @f() personality ptr @__CxxFrameHandler3 {
  invoke void @release() to label %done unwind label %clean
clean:
  %pad = cleanuppad within none []
  call void @release() [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}
