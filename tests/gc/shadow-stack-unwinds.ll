; An exception takes the frames that it leaves off the shadow stack, also past a landing pad that does not catch it.
; RUN: run
; RUN: run --jit -O0
; RUN: run --jit -O2

@llvm_gc_root_chain = external global ptr
@_ZTIi = external constant ptr
@_ZTIc = external constant ptr

define void @throws() gc "shadow-stack" {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
}

define void @catches_another_type() gc "shadow-stack" personality ptr @__gxx_personality_v0 {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  invoke void @throws() to label %returned unwind label %unwound

returned:
  ret void

unwound:
  %exception = landingpad {ptr, i32} catch ptr @_ZTIc
  resume {ptr, i32} %exception
}

define i32 @main() personality ptr @__gxx_personality_v0 {
  invoke void @catches_another_type() to label %returned unwind label %unwound

returned:
  ret i32 2

unwound:
  %exception = landingpad {ptr, i32} catch ptr null
  %head = load ptr, ptr @llvm_gc_root_chain
  %left = icmp ne ptr %head, null
  %status = zext i1 %left to i32
  ret i32 %status
}

declare ptr @__cxa_allocate_exception(i64) nounwind
declare void @__cxa_throw(ptr, ptr, ptr)
declare i32 @__gxx_personality_v0(...)
