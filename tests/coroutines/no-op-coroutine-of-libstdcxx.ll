; EXPECT: exit 42
; The function in this frame takes no parameter, and resuming it is no error.

@frame = global [2 x ptr] [ptr @_ZNSt7__n486116coroutine_handleINS_22noop_coroutine_promiseEE7__frame22__dummy_resume_destroyEv, ptr null]

define linkonce_odr void @_ZNSt7__n486116coroutine_handleINS_22noop_coroutine_promiseEE7__frame22__dummy_resume_destroyEv() {
  ret void
}

define i32 @main() {
  call void @llvm.coro.resume(ptr @frame)
  ret i32 42
}
