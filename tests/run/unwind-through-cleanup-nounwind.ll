; RUN: run
; A thrown int runs a cleanup on its way to a catch in main. The function that resumes is
; nounwind.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)

@_ZTIi = external constant ptr
@cleaned = global i32 0

define void @raise(i32 %n) {
  %e = call ptr @__cxa_allocate_exception(i64 4)
  store i32 %n, ptr %e
  call void @__cxa_throw(ptr %e, ptr @_ZTIi, ptr null)
  unreachable
}

define void @middle() nounwind personality ptr @__gxx_personality_v0 {
  invoke void @raise(i32 30) to label %fine unwind label %pad
fine:
  ret void
pad:
  %lp = landingpad { ptr, i32 } cleanup
  store i32 8, ptr @cleaned
  resume { ptr, i32 } %lp ; <- UB
}

define i32 @main() personality ptr @__gxx_personality_v0 {
  invoke void @middle() to label %fine unwind label %pad
fine:
  ret i32 99
pad:
  %lp = landingpad { ptr, i32 } catch ptr @_ZTIi
  %exn = extractvalue { ptr, i32 } %lp, 0
  %obj = call ptr @__cxa_begin_catch(ptr %exn)
  %n = load i32, ptr %obj
  call void @__cxa_end_catch()
  %extra = load i32, ptr @cleaned
  %r = add i32 %n, %extra
  ret i32 %r
}
