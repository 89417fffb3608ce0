; PASSES: rewrite-statepoints-for-gc

target datalayout = "ni:1"

%pair = type {i64, ptr addrspace(1)}

declare void @collects()
declare void @leaf() "gc-leaf-function"
declare i32 @printf(ptr, ...)
declare noalias dereferenceable(8) ptr addrspace(1) @allocate(i8 signext) memory(inaccessiblemem: readwrite)
declare void @fills(ptr sret(%pair), ptr addrspace(1))
declare i32 @personality(...)

define i64 @attributes(ptr addrspace(1) noalias nonnull readonly %object, ptr %out) nofree gc "statepoint-example" {
  call void @leaf()
  call i32 (ptr, ...) @printf(ptr null)
  %new = tail call nonnull ptr addrspace(1) @allocate(i8 signext 1) "statepoint-id"="7" "statepoint-num-patch-bytes"="9"
  call fastcc void @fills(ptr sret(%pair) %out, ptr addrspace(1) %new) ["gc-transition"(i32 1), "deopt"(ptr addrspace(1) %new)]
  %value = load i64, ptr addrspace(1) %object, !invariant.load !{}, !range !{i64 0, i64 9}
  ret i64 %value
}

; The phi shares the base of its inputs. The select needs a twin, and the field's address is made again.
define void @bases(ptr addrspace(1) %first, ptr addrspace(1) %second, i1 %again) gc "coreclr" {
entry:
  %field = getelementptr i8, ptr addrspace(1) %second, i64 8
  %either = select i1 %again, ptr addrspace(1) %first, ptr addrspace(1) %field
  br label %loop

loop:
  %cursor = phi ptr addrspace(1) [ %first, %entry ], [ %next, %loop ]
  call void @collects()
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  br i1 %again, label %loop, label %exit

exit:
  %offset = call i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1) %either)
  store i64 %offset, ptr addrspace(1) %field
  ret void
}

; Each edge relocates only what is live on it.
define ptr addrspace(1) @shared_pad(ptr addrspace(1) %first, ptr addrspace(1) %second) gc "statepoint-example"
    personality ptr @personality {
entry:
  invoke void @collects() to label %next unwind label %pad

next:
  invoke void @collects() to label %exit unwind label %pad

pad:
  %result = phi ptr addrspace(1) [ %first, %entry ], [ %second, %next ]
  %unused = landingpad {ptr, i32} cleanup
  ret ptr addrspace(1) %result

exit:
  ret ptr addrspace(1) null
}

define %pair @aggregate(%pair %both) gc "statepoint-example" {
  call void @collects()
  ret %pair %both
}

define i32 @intrinsics(ptr addrspace(1) %to, ptr addrspace(1) %from) gc "statepoint-example" {
  %start = getelementptr i8, ptr addrspace(1) %to, i64 16
  call void @llvm.memcpy.element.unordered.atomic.p1.p1.i32(ptr addrspace(1) align 8 %start, ptr addrspace(1) align 8 %from, i32 32, i32 8)
  %result = call i32 (...) @llvm.experimental.deoptimize.i32(i32 3) ["deopt"(ptr addrspace(1) %to)]
  ret i32 %result
}
