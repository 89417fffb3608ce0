; The narrow counter steps over the bound, wraps, and meets it then. So the count is not the bound over the step.
; PASSES: loop-vectorize
; EXPECT: exit 1
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@cells = global [65536 x i32] zeroinitializer

define void @fill(i64 %bound) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %index.next, %loop ]
  %i = phi i16 [ 0, %entry ], [ %i.next, %loop ]
  %cell = getelementptr inbounds i32, ptr @cells, i64 %index
  store i32 1, ptr %cell
  %index.next = add nuw nsw i64 %index, 1
  %i.next = add i16 %i, 3
  %wide = zext i16 %i.next to i64
  %more = icmp ne i64 %wide, %bound
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  call void @fill(i64 194)
  %last = load i32, ptr getelementptr (i32, ptr @cells, i64 21909)
  ret i32 %last
}
