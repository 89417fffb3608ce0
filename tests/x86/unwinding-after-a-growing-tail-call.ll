; The exception passes a frame that a tail call has moved. The landing pad must still get the stack pointer right.
; EXPECT: exit 42
target triple = "x86_64-unknown-linux-gnu"

@_ZTIi = external constant ptr
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)

define tailcc void @throws(i32, i32, i32, i32, i32, i32, i32, i32, i32, i32 %last) noinline {
  %object = call ptr @__cxa_allocate_exception(i64 4)
  store i32 %last, ptr %object
  call void @__cxa_throw(ptr %object, ptr @_ZTIi, ptr null)
  unreachable
}

define tailcc void @grows(i32 %value) noinline {
  tail call tailcc void @throws(i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 %value)
  ret void
}

define i32 @main() personality ptr @__gxx_personality_v0 {
  %before = call ptr @llvm.stacksave()
  invoke tailcc void @grows(i32 42) to label %wrong unwind label %caught
caught:
  %pad = landingpad { ptr, i32 } catch ptr @_ZTIi
  %after = call ptr @llvm.stacksave()
  %exception = extractvalue { ptr, i32 } %pad, 0
  %object = call ptr @__cxa_begin_catch(ptr %exception)
  %value = load i32, ptr %object
  call void @__cxa_end_catch()
  %is_same = icmp eq ptr %before, %after
  %status = select i1 %is_same, i32 %value, i32 2
  ret i32 %status
wrong:
  ret i32 1
}
