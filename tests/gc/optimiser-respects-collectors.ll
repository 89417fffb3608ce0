; PASSES: always-inline,function(gvn,licm)

target datalayout = "ni:1"

declare void @callee()
declare noalias ptr addrspace(1) @allocate()
declare i32 @personality(...)

define internal void @has_statepoint() alwaysinline gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0,
    ptr elementtype(void ()) @callee, i32 0, i32 0, i32 0, i32 0)
  ret void
}

; The statepoint has to become an `invoke`.
define i32 @catches() personality ptr @personality {
  invoke void @has_statepoint() to label %returned unwind label %unwound

returned:
  ret i32 0

unwound:
  %exception = landingpad {ptr, i32} catch ptr null
  ret i32 1
}

define internal void @has_root() alwaysinline gc "shadow-stack" {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  ret void
}

; A root is null at the start of each call.
define void @keeps_the_call() {
  call void @has_root() ; <- WARNING
  ret void
}

; The second store changes the object.
define i32 @base_is_an_alias() gc "statepoint-example" {
  %object = call ptr addrspace(1) @allocate()
  store i32 1, ptr addrspace(1) %object
  %base = call ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1) %object)
  store i32 2, ptr addrspace(1) %base
  %value = load i32, ptr addrspace(1) %object
  ret i32 %value
}

; Unless the tag says so, the field holds no reference, and must not be loaded as one.
define ptr addrspace(1) @no_speculation(ptr align 8 dereferenceable(8) %field, i1 %tag, i1 %again) {
entry:
  br label %loop

loop:
  br i1 %tag, label %read, label %latch

read:
  %reference = load ptr addrspace(1), ptr %field
  br label %latch

latch:
  %result = phi ptr addrspace(1) [ null, %loop ], [ %reference, %read ]
  br i1 %again, label %loop, label %exit

exit:
  ret ptr addrspace(1) %result
}
