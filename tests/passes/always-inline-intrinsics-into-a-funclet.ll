; An intrinsic that becomes a call of a runtime has to name its funclet. Plain arithmetic does not.
; PASSES: always-inline

declare void @work()
declare void @llvm.objc.release(ptr) nounwind
declare i32 @__CxxFrameHandler3(...)

define internal void @drop(ptr %object, ptr %count) alwaysinline {
  call void @llvm.objc.release(ptr %object)
  %old = load i32, ptr %count
  %new = call i32 @llvm.usub.sat(i32 %old, i32 1)
  store i32 %new, ptr %count
  ret void
}

define void @guarded(ptr %object, ptr %count) personality ptr @__CxxFrameHandler3 {
  invoke void @work() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @drop(ptr %object, ptr %count) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}
