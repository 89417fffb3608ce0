; The code that `runtimes/patching.c` patches. An id says what the runtime does there.
; RUN: llc -O2 -verify-each -o /dev/null

module asm ".globl __LLVM_StackMaps"

@__LLVM_StackMaps = external global i8

declare i64 @negate(i64)

define i64 @values(i64 %x) {
  %slot = alloca i64
  store i64 %x, ptr %slot
  %bit = trunc i64 %x to i1
  %odd = trunc i64 %x to i5
  %word = trunc i64 %x to i32
  %float = sitofp i64 %x to float
  %double = sitofp i64 %x to double
  %vector = insertelement <4 x i32> zeroinitializer, i32 %word, i32 2
  %low = zext i64 %x to i128
  %wide = shl i128 %low, 64
  %struct = insertvalue {i8, i64} zeroinitializer, i64 %x, 1
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 16, i1 %bit, i5 %odd, i32 %word, float %float,
    double %double, <4 x i32> %vector, ptr %slot, i8 -1, i64 1099511627776, ptr @__LLVM_StackMaps, i128 %wide,
    {i8, i64} %struct)
  ret i64 %x
}

define i64 @crowd(i64 %x) {
  %v0 = add i64 %x, 0
  %v1 = add i64 %x, 1
  %v2 = add i64 %x, 2
  %v3 = add i64 %x, 3
  %v4 = add i64 %x, 4
  %v5 = add i64 %x, 5
  %v6 = add i64 %x, 6
  %v7 = add i64 %x, 7
  %v8 = add i64 %x, 8
  %v9 = add i64 %x, 9
  %v10 = add i64 %x, 10
  %v11 = add i64 %x, 11
  %v12 = add i64 %x, 12
  %v13 = add i64 %x, 13
  %v14 = add i64 %x, 14
  %v15 = add i64 %x, 15
  %v16 = add i64 %x, 16
  %v17 = add i64 %x, 17
  %v18 = add i64 %x, 18
  %v19 = add i64 %x, 19
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 2, i32 16,
    i64 %v0, i64 %v1, i64 %v2, i64 %v3, i64 %v4, i64 %v5, i64 %v6, i64 %v7, i64 %v8, i64 %v9,
    i64 %v10, i64 %v11, i64 %v12, i64 %v13, i64 %v14, i64 %v15, i64 %v16, i64 %v17, i64 %v18, i64 %v19,
    i64 %v0, i64 %v1, i64 %v2, i64 %v3, i64 %v4, i64 %v5, i64 %v6, i64 %v7, i64 %v8, i64 %v9,
    i64 %v10, i64 %v11, i64 %v12, i64 %v13, i64 %v14, i64 %v15, i64 %v16, i64 %v17, i64 %v18, i64 %v19,
    i64 %v0, i64 %v1, i64 %v2, i64 %v3, i64 %v4, i64 %v5, i64 %v6, i64 %v7, i64 %v8, i64 %v9,
    i64 %v10, i64 %v11, i64 %v12, i64 %v13, i64 %v14, i64 %v15, i64 %v16, i64 %v17, i64 %v18, i64 %v19,
    i64 %v0, i64 %v1, i64 %v2, i64 %v3, i64 %v4, i64 %v5, i64 %v6, i64 %v7, i64 %v8, i64 %v9,
    i64 %v10, i64 %v11, i64 %v12, i64 %v13, i64 %v14, i64 %v15, i64 %v16, i64 %v17, i64 %v18, i64 %v19)
  %s1 = add i64 %v0, %v1
  %s2 = add i64 %s1, %v2
  %s3 = add i64 %s2, %v3
  %s4 = add i64 %s3, %v4
  %s5 = add i64 %s4, %v5
  %s6 = add i64 %s5, %v6
  %s7 = add i64 %s6, %v7
  %s8 = add i64 %s7, %v8
  %s9 = add i64 %s8, %v9
  %s10 = add i64 %s9, %v10
  %s11 = add i64 %s10, %v11
  %s12 = add i64 %s11, %v12
  %s13 = add i64 %s12, %v13
  %s14 = add i64 %s13, %v14
  %s15 = add i64 %s14, %v15
  %s16 = add i64 %s15, %v16
  %s17 = add i64 %s16, %v17
  %s18 = add i64 %s17, %v18
  %s19 = add i64 %s18, %v19
  ret i64 %s19
}

define i64 @patch_points(i64 %x) personality ptr @__gcc_personality_v0 {
  %a = add i64 %x, 1
  %b = add i64 %x, 2
  %c = add i64 %x, 3
  %double = sitofp i64 %x to double
  %any = call anyregcc i64 (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.i64(i64 3, i32 16, ptr null, i32 2,
    i64 %a, double %double, i64 %b)
  %again = fptosi double %double to i64
  %patched = call i64 (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.i64(i64 4, i32 16,
    ptr inttoptr (i64 -281474976710654 to ptr), i32 7, i64 %any, i64 0, i64 0, i64 0, i64 0, i64 0, i64 %c, i64 %a)
  %negated = invoke i64 (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.i64(i64 9, i32 20, ptr @negate, i32 1,
    i64 %patched, i64 %b) to label %returned unwind label %unwound

returned:
  %s1 = add i64 %negated, %again
  %s2 = add i64 %s1, %a
  %s3 = add i64 %s2, %b
  %s4 = add i64 %s3, %c
  ret i64 %s4

unwound:
  %exception = landingpad {ptr, i32} cleanup
  resume {ptr, i32} %exception
}

define i64 @statepoint(i64 %x) gc "statepoint-example" {
  %next = add i64 %x, 1
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 5, i32 16,
    ptr elementtype(i64 (i64)) null, i32 1, i32 1, i64 %x, i32 0, i32 0) ["deopt"(i64 %next), "gc-transition"(i32 1)]
  %result = call i64 @llvm.experimental.gc.result.i64(token %token)
  ret i64 %result
}

declare i32 @__gcc_personality_v0(...)
