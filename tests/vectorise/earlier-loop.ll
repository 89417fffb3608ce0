; A vector loop that skips its scalar loop hands on only the values that are used after it. So the bounds of a later
; loop must not be computed from the operands of those.
; PASSES: loop-vectorize<force-width=4;force-interleave=1>,dce,simplifycfg
; EXPECT: exit 25
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@a = global [4 x i64] [i64 1, i64 2, i64 3, i64 4]
@lengths = global [4 x i64] [i64 8, i64 8, i64 8, i64 8]
@b = global [8 x i8] zeroinitializer

; The two shifts extend the low half of what the first loop loaded last.
define void @extended(ptr noundef %b) {
entry:
  br label %first
first:
  %i = phi i64 [ 0, %entry ], [ %i.next, %first ]
  %p = getelementptr inbounds i64, ptr @a, i64 %i
  %x = load i64, ptr %p
  %high = shl i64 %x, 32
  store i64 %high, ptr %p
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 4
  br i1 %i.done, label %between, label %first
between:
  %start = ashr exact i64 %high, 32
  %base = getelementptr inbounds i8, ptr %b, i64 %start
  br label %second
second:
  %j = phi i64 [ 0, %between ], [ %j.next, %second ]
  %q = getelementptr inbounds i8, ptr %base, i64 %j
  store i8 21, ptr %q
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, 4
  br i1 %j.done, label %exit, label %second
exit:
  ret void
}

; Only an assumption in the first loop says how much the second may read.
define i64 @assumed(ptr noundef %bytes) {
entry:
  br label %first
first:
  %i = phi i64 [ 0, %entry ], [ %i.next, %first ]
  %p = getelementptr inbounds i64, ptr @lengths, i64 %i
  %length = load i64, ptr %p, !noundef !{}
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %bytes, i64 %length) ]
  %i.next = add nuw nsw i64 %i, 1
  %sum = add i64 %length, 1
  store i64 %sum, ptr %p
  %i.done = icmp eq i64 %i.next, 4
  br i1 %i.done, label %between, label %first
between:
  br label %second
second:
  %j = phi i64 [ 0, %between ], [ %j.next, %second ]
  %q = getelementptr inbounds i8, ptr %bytes, i64 %j
  %byte = load i8, ptr %q
  %j.next = add nuw nsw i64 %j, 1
  %found = icmp ne i8 %byte, 0
  br i1 %found, label %exit, label %second
exit:
  ret i64 %j
}

define i32 @main() {
  call void @extended(ptr @b)
  %last = load i8, ptr getelementptr (i8, ptr @b, i64 7)
  %place = call i64 @assumed(ptr @b)
  %wide = zext i8 %last to i64
  %sum = add i64 %wide, %place
  %result = trunc i64 %sum to i32
  ret i32 %result
}
