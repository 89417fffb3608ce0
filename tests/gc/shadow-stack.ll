; A collector moves each root's cell through the shadow stack, and frees the old one. A root's metadata is added to its cell.
; PASSES: gc-lowering,shadow-stack-gc-lowering
; EXPECT: exit 42

@llvm_gc_root_chain = internal global ptr null
@ten = constant i32 10

define internal void @collect() nounwind {
entry:
  br label %frames

frames:
  %link = phi ptr [ @llvm_gc_root_chain, %entry ], [ %frame, %roots ]
  %frame = load ptr, ptr %link
  %done = icmp eq ptr %frame, null
  br i1 %done, label %exit, label %roots

roots:
  %index = phi i32 [ 0, %frames ], [ %next, %visit ]
  %map.field = getelementptr ptr, ptr %frame, i32 1
  %map = load ptr, ptr %map.field
  %count = load i32, ptr %map
  %more = icmp ult i32 %index, %count
  br i1 %more, label %visit, label %frames

visit:
  %root = getelementptr {ptr, ptr, [0 x ptr]}, ptr %frame, i32 0, i32 2, i32 %index
  call void @move(ptr %root, ptr %map, i32 %index)
  %next = add i32 %index, 1
  br label %roots

exit:
  ret void
}

define internal void @move(ptr %root, ptr %map, i32 %index) nounwind {
entry:
  %old = load ptr, ptr %root
  %empty = icmp eq ptr %old, null
  br i1 %empty, label %exit, label %copy

copy:
  %new = call ptr @malloc(i64 4)
  %value = load i32, ptr %old
  store i32 %value, ptr %new
  call void @free(ptr %old)
  store ptr %new, ptr %root
  %described.field = getelementptr i32, ptr %map, i32 1
  %described = load i32, ptr %described.field
  %has.metadata = icmp ult i32 %index, %described
  br i1 %has.metadata, label %add, label %exit

add:
  %entry.field = getelementptr {i32, i32, [0 x ptr]}, ptr %map, i32 0, i32 2, i32 %index
  %metadata = load ptr, ptr %entry.field
  %extra = load i32, ptr %metadata
  %sum = add i32 %value, %extra
  store i32 %sum, ptr %new
  br label %exit

exit:
  ret void
}

define internal i32 @count(i32 %depth) gc "shadow-stack" {
entry:
  %unused = alloca ptr
  %plain = alloca ptr
  %tagged = alloca ptr
  call void @llvm.gcroot(ptr %unused, ptr null)
  call void @llvm.gcroot(ptr %plain, ptr null)
  call void @llvm.gcroot(ptr %tagged, ptr @ten)
  %first = call ptr @calloc(i64 1, i64 4)
  store i32 %depth, ptr %first
  call void @llvm.gcwrite(ptr %first, ptr null, ptr %plain)
  %second = call ptr @calloc(i64 1, i64 4)
  store ptr %second, ptr %tagged
  call void @collect()
  %last = icmp eq i32 %depth, 5
  br i1 %last, label %exit, label %deeper

deeper:
  %less = sub i32 %depth, 2
  %inner = call i32 @count(i32 %less)
  br label %exit

exit:
  %rest = phi i32 [ 0, %entry ], [ %inner, %deeper ]
  %first.moved = call ptr @llvm.gcread(ptr null, ptr %plain)
  %second.moved = load ptr, ptr %tagged
  %own = load i32, ptr %first.moved
  %added = load i32, ptr %second.moved
  %both = add i32 %own, %added
  %sum = add i32 %both, %rest
  ret i32 %sum
}

define i32 @main() {
  %sum = call i32 @count(i32 7)
  %head = load ptr, ptr @llvm_gc_root_chain
  %empty = icmp eq ptr %head, null
  %status = select i1 %empty, i32 %sum, i32 1
  ret i32 %status
}

declare ptr @malloc(i64) nounwind
declare ptr @calloc(i64, i64) nounwind
declare void @free(ptr) nounwind
