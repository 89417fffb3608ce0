; EXPECT: exit 0
; PASSES: lower-constant-intrinsics

declare ptr @malloc(i64) allocsize(0)
declare ptr @calloc(i64, i64) allocsize(0, 1)

@table = global [10 x i32] zeroinitializer
@replaceable = weak global [10 x i32] zeroinitializer

define [5 x i64] @fixed(i1 %which) {
  %heap = call ptr @calloc(i64 4, i64 6)
  %inside = getelementptr i8, ptr @table, i64 8
  %either = select i1 %which, ptr %heap, ptr %inside
  %before = getelementptr i8, ptr %heap, i64 -1
  %most = call i64 @llvm.objectsize.i64.p0(ptr %either, i1 false, i1 true, i1 false)
  %least = call i64 @llvm.objectsize.i64.p0(ptr %either, i1 true, i1 true, i1 false)
  %outside = call i64 @llvm.objectsize.i64.p0(ptr %before, i1 false, i1 true, i1 false)
  %weak = call i64 @llvm.objectsize.i64.p0(ptr @replaceable, i1 false, i1 true, i1 false)
  %null = call i64 @llvm.objectsize.i64.p0(ptr null, i1 false, i1 false, i1 false)
  %a = insertvalue [5 x i64] poison, i64 %most, 0
  %b = insertvalue [5 x i64] %a, i64 %least, 1
  %c = insertvalue [5 x i64] %b, i64 %outside, 2
  %d = insertvalue [5 x i64] %c, i64 %weak, 3
  %e = insertvalue [5 x i64] %d, i64 %null, 4
  ret [5 x i64] %e
}

define i64 @dynamic(i64 %size, i32 %stride) {
entry:
  %heap = call ptr @malloc(i64 %size)
  br label %loop
loop:
  %at = phi ptr [ %heap, %entry ], [ %next, %loop ]
  %turn = phi i1 [ true, %entry ], [ false, %loop ]
  %next = getelementptr i16, ptr %at, i32 %stride
  br i1 %turn, label %loop, label %done
done:
  %left = call i64 @llvm.objectsize.i64.p0(ptr %next, i1 false, i1 true, i1 true)
  ret i64 %left
}

; Unoptimised, the answer is "unknown".
define i32 @main() {
  %left = call i64 @dynamic(i64 100, i32 3)
  %exact = icmp eq i64 %left, 88
  %unknown = icmp eq i64 %left, -1
  %right = or i1 %exact, %unknown
  %status = select i1 %right, i32 0, i32 1
  ret i32 %status
}
