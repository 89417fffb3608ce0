; RUN: llc -O2 -relocation-model=pic -o -

declare void @work(ptr)
declare void @stop() cold noreturn

; The early return runs without a frame, and has a copy of the exit.
define i32 @early(ptr %p) uwtable {
entry:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %done, label %heavy
heavy:
  call void @work(ptr %p)
  %value = load i32, ptr %p
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ %value, %heavy ]
  ret i32 %result
}

; Only the failure aligns the stack. Its return address lies inside the function.
define i8 @checked(ptr %p, i64 %index, i64 %length) uwtable {
  %is_inside = icmp ult i64 %index, %length
  br i1 %is_inside, label %load, label %fail
load:
  %address = getelementptr i8, ptr %p, i64 %index
  %value = load i8, ptr %address
  ret i8 %value
fail:
  call void @stop()
  unreachable
}

; A loop that may have built the frame cannot leave without one.
define void @looping(ptr %p) uwtable {
entry:
  br label %head
head:
  %flag = load volatile i8, ptr %p
  %is_clear = icmp eq i8 %flag, 0
  br i1 %is_clear, label %done, label %body
body:
  call void @work(ptr %p)
  br label %head
done:
  ret void
}

; An empty function traps, and does not run into the next.
define void @empty() uwtable {
  unreachable
}
