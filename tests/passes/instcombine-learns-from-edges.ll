; PASSES: instcombine

declare void @use(ptr)
declare void @llvm.assume(i1)

define i32 @select_on_an_edge(i1 %c, i32 %x, i32 %y) {
entry:
  %picked = select i1 %c, i32 %x, i32 %y
  br i1 %c, label %join, label %other
other:
  br label %join
join:
  %result = phi i32 [ %picked, %entry ], [ 0, %other ]
  ret i32 %result
}

define ptr @unwrapped(i1 %is_empty, ptr nonnull %item) {
  %option = select i1 %is_empty, ptr null, ptr %item
  %is_some = icmp ne ptr %option, null
  call void @llvm.assume(i1 %is_some)
  ret ptr %option
}

define i1 @edge_never_taken(i32 %x) {
entry:
  br i1 true, label %join, label %never
never:
  br label %join
join:
  %value = phi i32 [ 1, %entry ], [ %x, %never ]
  %is_one = icmp eq i32 %value, 1
  ret i1 %is_one
}

; The test for null goes.
define void @cursor(ptr nonnull %start) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %start, %entry ], [ %next, %loop ]
  %next = getelementptr inbounds i8, ptr %at, i64 4
  call void @use(ptr %at)
  %is_null = icmp eq ptr %at, null
  br i1 %is_null, label %done, label %loop
done:
  ret void
}

; The last test stays: only this iteration's value is known to be small.
define i1 @earlier_iteration(ptr %source, i1 %c) {
entry:
  br label %loop
loop:
  %earlier = phi i32 [ 0, %entry ], [ %now, %loop ]
  %now = load volatile i32, ptr %source
  %is_small = icmp ult i32 %now, 10
  br i1 %is_small, label %split, label %loop
split:
  br i1 %c, label %join, label %side
side:
  br label %join
join:
  %either = phi i32 [ %earlier, %split ], [ 3, %side ]
  %result = icmp ult i32 %either, 10
  ret i1 %result
}

define i64 @aligned_slot() {
  %slot = alloca i64, align 8
  call void @use(ptr %slot)
  %address = ptrtoint ptr %slot to i64
  %tag = and i64 %address, 1
  ret i64 %tag
}

@text = constant [4 x i8] c"text"

define i64 @length_of_a_literal(i64 %x) {
  %sum = add i64 %x, sub (i64 ptrtoint (ptr getelementptr (i8, ptr @text, i64 4) to i64), i64 ptrtoint (ptr @text to i64))
  ret i64 %sum
}
