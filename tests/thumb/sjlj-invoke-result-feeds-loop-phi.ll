; RUN: opt -S -verify-each -mtriple=thumbv7-apple-ios6 -passes=sjlj-eh-prepare
; RUN: llc -O1 -mtriple=thumbv7-apple-ios6 -o -
; Exits 42. The result of the first invoke feeds a loop phi over a critical edge and is live in
; a landing pad, so it must go to the stack: the edge is split, and the store precedes the reload.

@_ZTIi = external constant ptr
@buffer = internal global [8 x i8] zeroinitializer

declare i32 @__gxx_personality_sj0(...)
declare ptr @__cxa_allocate_exception(i32)
declare void @__cxa_throw(ptr, ptr, ptr)

define ptr @allocate() noinline {
  ret ptr @buffer
}

define void @reject(ptr %bytes) noinline {
  %exception = call ptr @__cxa_allocate_exception(i32 4)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
}

define i32 @main() personality ptr @__gxx_personality_sj0 {
entry:
  %start = invoke ptr @allocate() to label %fill unwind label %no_memory

fill:
  %cursor = phi ptr [ %start, %entry ], [ %next, %fill ]
  %byte = phi i8 [ 35, %entry ], [ %larger, %fill ]
  store i8 %byte, ptr %cursor
  %next = getelementptr i8, ptr %cursor, i32 1
  %larger = add i8 %byte, 1
  %full = icmp eq i8 %larger, 43
  br i1 %full, label %filled, label %fill

filled:
  invoke void @reject(ptr %start) to label %accepted unwind label %rejected

accepted:
  ret i32 1

no_memory:
  %first = landingpad { ptr, i32 } catch ptr null
  ret i32 2

rejected:
  %second = landingpad { ptr, i32 } catch ptr null
  %last = getelementptr i8, ptr %start, i32 7
  %value = load i8, ptr %last
  %status = zext i8 %value to i32
  ret i32 %status
}
