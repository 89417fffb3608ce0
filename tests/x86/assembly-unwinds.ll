; The first statement returns 5. The second throws 30, and the 7 in a register has to survive that.
; RUN: run --jit -O0
; RUN: run --jit -O2

declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)

@_ZTIi = external constant ptr

define void @raise() noinline {
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  store i32 30, ptr %exception
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
}

define i32 @main() personality ptr @__gxx_personality_v0 {
  %seven = call i32 asm sideeffect "mov $$7, $0", "=r"()
  %five = invoke i24 asm sideeffect unwind "mov $$5, $0", "={ax}"() to label %returned unwind label %wrong
returned:
  invoke void asm sideeffect alignstack unwind "call ${0:P}", "X,~{memory}"(ptr @raise) to label %fine unwind label %caught
fine:
  ret i32 1
wrong:
  %unexpected = landingpad { ptr, i32 } catch ptr null
  ret i32 2
caught:
  %landing = landingpad { ptr, i32 } catch ptr @_ZTIi
  %exception = extractvalue { ptr, i32 } %landing, 0
  %object = call ptr @__cxa_begin_catch(ptr %exception)
  %thrown = load i32, ptr %object
  call void @__cxa_end_catch()
  %wide = zext i24 %five to i32
  %partial = add i32 %thrown, %seven
  %sum = add i32 %partial, %wide
  ret i32 %sum
}
