; A failed guard calls the runtime, which finds the state in the caller's frame through the section that was loaded.
; The exit status is the sum of the argument and that state.
; RUN: run
; RUN: run --jit -O0
; RUN: run --jit -O2

@__LLVM_StackMaps = external global i8

define i32 @main(i32 %count) {
  %state = add i32 %count, 39
  %holds = icmp eq i32 %count, 0
  call void (i1, ...) @llvm.experimental.guard(i1 %holds, i32 2) ["deopt"(i32 %state)]
  ret i32 1
}

define void @__llvm_deoptimize(i32 %argument) {
  %return = call ptr @llvm.addressofreturnaddress.p0()
  %frame = getelementptr i8, ptr %return, i64 8
  ; The header, one function, the record's header, three constants, and the start of the fourth location.
  %field = getelementptr i8, ptr @__LLVM_StackMaps, i64 100
  %offset = load i32, ptr %field
  %slot = getelementptr i8, ptr %frame, i32 %offset
  %state = load i32, ptr %slot
  %status = add i32 %state, %argument
  call void @exit(i32 %status)
  unreachable
}

declare void @exit(i32)
