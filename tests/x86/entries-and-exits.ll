; RUN: llc -O2 -o -

declare i32 @next(i32)
declare void @fill(ptr)

define i32 @zeroes_used(i32 %a, i32 %b, double %c) nounwind "zero-call-used-regs"="used" {
  %whole = fptosi double %c to i32
  %sum = add i32 %a, %b
  %product = mul i32 %sum, %whole
  ret i32 %product
}

define i32 @zeroes_before_a_jump(i32 %a) nounwind "zero-call-used-regs"="all-gpr-arg" {
  %result = tail call i32 @next(i32 %a)
  ret i32 %result
}

define void @returns_by_thunk() nounwind fn_ret_thunk_extern {
  ret void
}

define void @patchable() nounwind "patchable-function-prefix"="2" "patchable-function-entry"="1" {
  ret void
}

define void @traced() nounwind "fentry-call"="true" "target-features"="+harden-sls-ret" {
  ret void
}

define void @small_pages() nounwind "probe-stack"="inline-asm" "stack-probe-size"="1024" {
  %room = alloca [3000 x i8]
  call void @fill(ptr %room)
  ret void
}

define void @probes_by_call(i64 %size) nounwind "probe-stack"="probe" {
  %room = alloca [5000 x i8]
  %more = alloca i8, i64 %size
  store ptr %more, ptr %room
  call void @fill(ptr %room)
  ret void
}
