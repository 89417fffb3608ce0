; Which dependences through memory allow how many lanes. Each loop asks for 16.
; RUN: opt -disable-output -verify-each -passes=loop-vectorize -pass-remarks=loop-vectorize -pass-remarks-missed=loop-vectorize
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:10"
target triple = "x86_64-unknown-linux-gnu"

; a[i] = a[i + 1]: no limit.
define void @ahead(ptr %a, ptr %b, i64 %n) {
entry:
  br label %ahead
ahead:
  %i = phi i64 [ 0, %entry ], [ %next, %ahead ]
  %j = add i64 %i, 1
  %from = getelementptr i8, ptr %a, i64 %j
  %x = load i8, ptr %from
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %i
  store i8 %y, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %ahead, label %done, !llvm.loop !0
done:
  ret void
}

; a[i] = a[i - 9]: at most 8 lanes.
define void @nine_behind(ptr %a, ptr %b, i64 %n) {
entry:
  br label %nine_behind
nine_behind:
  %i = phi i64 [ 0, %entry ], [ %next, %nine_behind ]
  %j = add i64 %i, -9
  %from = getelementptr i8, ptr %a, i64 %j
  %x = load i8, ptr %from
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %i
  store i8 %y, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %nine_behind, label %done, !llvm.loop !0
done:
  ret void
}

; a[i] = a[i - 1]: refused.
define void @one_behind(ptr %a, ptr %b, i64 %n) {
entry:
  br label %one_behind
one_behind:
  %i = phi i64 [ 0, %entry ], [ %next, %one_behind ]
  %j = add i64 %i, -1
  %from = getelementptr i8, ptr %a, i64 %j
  %x = load i8, ptr %from
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %i
  store i8 %y, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %one_behind, label %done, !llvm.loop !0
done:
  ret void
}

; a[2 * i] = a[4 * i + 1]: the two never meet.
define void @odd_and_even(ptr %a, ptr %b, i64 %n) {
entry:
  br label %odd_and_even
odd_and_even:
  %i = phi i64 [ 0, %entry ], [ %next, %odd_and_even ]
  %k = shl i64 %i, 1
  %four = shl i64 %i, 2
  %j = add i64 %four, 1
  %from = getelementptr i8, ptr %a, i64 %j
  %x = load i8, ptr %from
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %k
  store i8 %y, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %odd_and_even, label %done, !llvm.loop !0
done:
  ret void
}

; a[2 * i] = a[i]: refused.
define void @spreading(ptr %a, ptr %b, i64 %n) {
entry:
  br label %spreading
spreading:
  %i = phi i64 [ 0, %entry ], [ %next, %spreading ]
  %k = shl i64 %i, 1
  %from = getelementptr i8, ptr %a, i64 %i
  %x = load i8, ptr %from
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %k
  store i8 %y, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %spreading, label %done, !llvm.loop !0
done:
  ret void
}

; a[i] = b[i]: checked.
define void @same_stride(ptr %a, ptr %b, i64 %n) {
entry:
  br label %same_stride
same_stride:
  %i = phi i64 [ 0, %entry ], [ %next, %same_stride ]
  %from = getelementptr i8, ptr %b, i64 %i
  %x = load i8, ptr %from
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %i
  store i8 %y, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %same_stride, label %done, !llvm.loop !0
done:
  ret void
}

; a[i / 2] = b[i], for even i: checked.
define void @halved(ptr %a, ptr %b, i64 %n) {
entry:
  br label %halved
halved:
  %i = phi i64 [ 0, %entry ], [ %next, %halved ]
  %k = lshr i64 %i, 1
  %from = getelementptr i8, ptr %b, i64 %i
  %x = load i8, ptr %from
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %k
  store i8 %y, ptr %to
  %next = add nuw i64 %i, 2
  %more = icmp ult i64 %next, %n
  br i1 %more, label %halved, label %done, !llvm.loop !0
done:
  ret void
}

; a[i / 2] = b[i], for every third i: refused.
define void @halved_unevenly(ptr %a, ptr %b, i64 %n) {
entry:
  br label %halved_unevenly
halved_unevenly:
  %i = phi i64 [ 0, %entry ], [ %next, %halved_unevenly ]
  %k = lshr i64 %i, 1
  %from = getelementptr i8, ptr %b, i64 %i
  %x = load i8, ptr %from
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %k
  store i8 %y, ptr %to
  %next = add nuw i64 %i, 3
  %more = icmp ult i64 %next, %n
  br i1 %more, label %halved_unevenly, label %done, !llvm.loop !0
done:
  ret void
}

; a[(i + n) / 2] = b[i], where the sum may wrap: a check shows that it does not.
define void @halved_after_wrapping(ptr %a, ptr %b, i64 %n) {
entry:
  br label %halved_after_wrapping
halved_after_wrapping:
  %i = phi i64 [ 0, %entry ], [ %next, %halved_after_wrapping ]
  %sum = add i64 %i, %n
  %k = lshr i64 %sum, 1
  %from = getelementptr i8, ptr %b, i64 %i
  %x = load i8, ptr %from
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %k
  store i8 %y, ptr %to
  %next = add nuw i64 %i, 2
  %more = icmp ult i64 %next, %n
  br i1 %more, label %halved_after_wrapping, label %done, !llvm.loop !0
done:
  ret void
}

; a[i] = b[i ^ n]: refused.
define void @unknown(ptr %a, ptr %b, i64 %n) {
entry:
  br label %unknown
unknown:
  %i = phi i64 [ 0, %entry ], [ %next, %unknown ]
  %j = xor i64 %i, %n
  %from = getelementptr i8, ptr %b, i64 %j
  %x = load i8, ptr %from
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %i
  store i8 %y, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %unknown, label %done, !llvm.loop !0
done:
  ret void
}

; The same, with a promise.
define void @parallel(ptr %a, ptr %b, i64 %n) {
entry:
  br label %parallel
parallel:
  %i = phi i64 [ 0, %entry ], [ %next, %parallel ]
  %j = xor i64 %i, %n
  %from = getelementptr i8, ptr %b, i64 %j
  %x = load i8, ptr %from, !llvm.access.group !3
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %i
  store i8 %y, ptr %to, !llvm.access.group !3
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %parallel, label %done, !llvm.loop !2
done:
  ret void
}

; The same, with a scope that lasts for the whole loop.
define void @lasting_scope(ptr %a, ptr %b, i64 %n) {
entry:
  br label %lasting_scope
lasting_scope:
  %i = phi i64 [ 0, %entry ], [ %next, %lasting_scope ]
  %j = xor i64 %i, %n
  %from = getelementptr i8, ptr %b, i64 %j
  %x = load i8, ptr %from, !alias.scope !4
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %i
  store i8 %y, ptr %to, !noalias !4
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %lasting_scope, label %done, !llvm.loop !0
done:
  ret void
}

; A scope that each iteration declares says nothing of the others: refused.
define void @passing_scope(ptr %a, ptr %b, i64 %n) {
entry:
  br label %passing_scope
passing_scope:
  %i = phi i64 [ 0, %entry ], [ %next, %passing_scope ]
  %j = xor i64 %i, %n
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  %from = getelementptr i8, ptr %b, i64 %j
  %x = load i8, ptr %from, !alias.scope !4
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr %a, i64 %i
  store i8 %y, ptr %to, !noalias !4
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %passing_scope, label %done, !llvm.loop !0
done:
  ret void
}

; Addresses that are no numbers cannot be checked: refused.
define void @not_integral(ptr addrspace(10) %a, ptr addrspace(10) %b, i64 %n) {
entry:
  br label %not_integral
not_integral:
  %i = phi i64 [ 0, %entry ], [ %next, %not_integral ]
  %from = getelementptr i8, ptr addrspace(10) %b, i64 %i
  %x = load i8, ptr addrspace(10) %from
  %y = mul i8 %x, 3
  %to = getelementptr i8, ptr addrspace(10) %a, i64 %i
  store i8 %y, ptr addrspace(10) %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %not_integral, label %done, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 16}
!2 = distinct !{!2, !1, !{!"llvm.loop.parallel_accesses", !3}}
!3 = distinct !{}
!4 = !{!5}
!5 = distinct !{!5, !6}
!6 = distinct !{!6}
