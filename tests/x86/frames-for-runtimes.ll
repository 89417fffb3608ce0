; RUN: llc -O2 -o -
target triple = "x86_64-unknown-linux-gnu"

define i64 @top_of_stack() nounwind {
  call void @llvm.eh.unwind.init()
  %top = call i64 @llvm.read_register.i64(metadata !0)
  ret i64 %top
}

define ptr @installs_context(i1 %has_handler, i64 %offset, ptr %handler) {
  br i1 %has_handler, label %install, label %fail
install:
  call void @llvm.eh.return.i64(i64 %offset, ptr %handler)
  unreachable
fail:
  %cfa = call ptr @llvm.eh.dwarf.cfa(i32 0)
  ret ptr %cfa
}

define i32 @parent() nounwind {
  %slot = alloca i32
  call void (...) @llvm.localescape(ptr %slot)
  %frame = call ptr @llvm.localaddress()
  call void @child(ptr %frame)
  %value = load i32, ptr %slot
  ret i32 %value
}

define void @child(ptr %frame) nounwind {
  %slot = call ptr @llvm.localrecover(ptr @parent, ptr %frame, i32 0)
  store i32 42, ptr %slot
  ret void
}

define void @calls_runtimes(ptr %object, ptr %other) nounwind {
  %is_typed = call i1 @llvm.type.test(ptr %object, metadata !"type")
  call void @llvm.assume(i1 %is_typed)
  %retained = call ptr @llvm.objc.retain(ptr %object)
  call void @llvm.memcpy.element.unordered.atomic(ptr align 4 %retained, ptr align 4 %other, i32 8, i32 4)
  ret void
}

!0 = !{!"rsp"}
