; A relocated pointer stays in its slot for the next statepoint. Other targets have no stack maps.
; RUN: llc -O2 -o -
; RUN: llc -mtriple=thumbv7-linux-gnueabihf -o /dev/null
; RUN: llc -mtriple=bpfel -o /dev/null

declare void @callee()

define ptr addrspace(1) @twice(ptr addrspace(1) %object) nounwind gc "statepoint-example" {
  %region = alloca ptr addrspace(1)
  %first = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 1, i32 0, ptr elementtype(void ()) @callee, i32 0, i32 0, i32 0, i32 0) ["gc-live"(ptr addrspace(1) %object, ptr %region)] ; <- ERROR
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %first, i32 0, i32 0)
  %second = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2, i32 0, ptr elementtype(void ()) @callee, i32 0, i32 0, i32 0, i32 0) ["gc-live"(ptr addrspace(1) %moved)]
  %result = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %second, i32 0, i32 0)
  ret ptr addrspace(1) %result
}
