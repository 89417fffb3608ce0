; RUN: run --jit -O0
; RUN: run --jit -O2
; THUMB: exit 42
; An overflow is noticed before a return, a tail call and a throw. Each failure goes on to the next test.

@stage = global i32 0

declare void @exit(i32)

define void @__stack_chk_fail() noinline {
  %stage = atomicrmw add ptr @stage, i32 1 monotonic
  switch i32 %stage, label %done [ i32 0, label %jump  i32 1, label %throw ]
jump:
  call void @jumps()
  call void @exit(i32 2)
  unreachable
throw:
  call void @throws()
  unreachable
done:
  call void @exit(i32 42)
  unreachable
}

@length = global i32 24

define void @overflow(ptr %buffer) noinline {
  %length = load volatile i32, ptr @length
  call void @llvm.memset.p0.i32(ptr %buffer, i8 1, i32 %length, i1 true)
  ret void
}

define void @leave() noinline {
  call void @exit(i32 3)
  ret void
}

define void @idle() noinline {
  fence seq_cst
  ret void
}

define void @jumps() noinline ssp {
  %buffer = alloca { [2 x [8 x i8]] }, align 8
  call void @overflow(ptr %buffer)
  tail call void @idle()
  ret void
}

define void @throws() noinline sspstrong {
  %pair = alloca { i64, i64 }, align 8
  call void @overflow(ptr %pair)
  call void @leave() noreturn
  unreachable
}

define i32 @main() sspreq {
  %buffer = alloca [16 x i8], align 8
  call void @overflow(ptr %buffer)
  ret i32 1
}
