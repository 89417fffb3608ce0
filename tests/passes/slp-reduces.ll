; PASSES: slp-vectorizer
; EXPECT: exit 31
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@numbers = constant [4 x i32] [i32 0, i32 2147483647, i32 3, i32 -1]
@floats = constant [4 x float] [float 1.0, float 2.0, float 3.0, float 4.0]

define float @dot(ptr %a, float %s0) {
  %x0 = load float, ptr %a
  %y0 = fmul float %x0, %x0
  %s1 = fadd reassoc float %s0, %y0
  %a.1 = getelementptr inbounds float, ptr %a, i64 1
  %x1 = load float, ptr %a.1
  %y1 = fmul float %x1, %x1
  %s2 = fadd reassoc float %s1, %y1
  %a.2 = getelementptr inbounds float, ptr %a, i64 2
  %x2 = load float, ptr %a.2
  %y2 = fmul float %x2, %x2
  %s3 = fadd reassoc float %s2, %y2
  %a.3 = getelementptr inbounds float, ptr %a, i64 3
  %x3 = load float, ptr %a.3
  %y3 = fmul float %x3, %x3
  %s4 = fadd reassoc float %s3, %y3
  ret float %s4
}

; The first lane hides the poison of the second.
define i1 @any(ptr %a) {
  %x0 = load i32, ptr %a
  %y0 = add nsw i32 %x0, 1
  %c0 = icmp eq i32 %y0, 1
  %a.1 = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %a.1
  %y1 = add nsw i32 %x1, 1
  %c1 = icmp eq i32 %y1, 1
  %a.2 = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %a.2
  %y2 = add nsw i32 %x2, 1
  %c2 = icmp eq i32 %y2, 1
  %a.3 = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %a.3
  %y3 = add nsw i32 %x3, 1
  %c3 = icmp eq i32 %y3, 1
  %s1 = select i1 %c0, i1 true, i1 %c1
  %s2 = select i1 %s1, i1 true, i1 %c2
  %s3 = select i1 %s2, i1 true, i1 %c3
  ret i1 %s3
}

define i32 @main() {
  %sum = call float @dot(ptr @floats, float 1.0)
  %whole = fptosi float %sum to i32
  %found = call i1 @any(ptr @numbers)
  %status = select i1 %found, i32 %whole, i32 0
  ret i32 %status
}
