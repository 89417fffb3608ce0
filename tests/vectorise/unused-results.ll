; What the program computes and never uses may be poison or a NaN. That must not spread to what it does use.
; PASSES: loop-vectorize<force-width=4;force-interleave=1>,dce,simplifycfg
; EXPECT: exit 15
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; The first value of a counter does not depend on its step.
define void @counter(ptr noundef %a, i32 %step) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ 1, %entry ], [ %new, %loop ]
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to
  %new = add i32 %x, %step
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @float_counter(ptr noundef %a, float %step) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ 2.0, %entry ], [ %new, %loop ]
  %to = getelementptr inbounds float, ptr %a, i64 %i
  store float %x, ptr %to
  %new = fadd fast float %x, %step
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A NaN keeps its bits if no step is taken.
define float @least(float noundef %start, i64 noundef %limit) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %least = phi float [ %start, %entry ], [ %new, %loop ]
  %x = uitofp i64 %i to float
  %less = call float @llvm.minnum.f32(float %least, float %x)
  %counts = icmp ugt i64 %i, %limit
  %new = select i1 %counts, float %less, float %least
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret float %new
}

; Both paths load from one address, but one works it out in a way that is poison on the other.
define i32 @column(ptr noundef %a, i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %j = phi i32 [ 0, %entry ], [ %below, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %new, %latch ]
  %k = add i32 %j, -1
  %is.first = icmp eq i32 %i, 0
  br i1 %is.first, label %first, label %other
first:
  %x.at = getelementptr i32, ptr %a, i32 %k
  %x = load i32, ptr %x.at
  br label %latch
other:
  %y.at = getelementptr nuw i32, ptr %a, i32 %k
  %y = load i32, ptr %y.at
  br label %latch
latch:
  %z = phi i32 [ %x, %first ], [ %y, %other ]
  %new = add i32 %sum, %z
  %below = add i32 %j, %n
  %next = add nuw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %new
}

; Only the bytes that it reads are invariant, and not the gaps between them.
define i32 @gaps(ptr noundef %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %new, %loop ]
  %at = getelementptr inbounds [2 x i32], ptr %a, i64 %i
  %x = load i32, ptr %at, !invariant.load !{}
  %new = add i32 %sum, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 9
  br i1 %more, label %loop, label %done
done:
  ret i32 %new
}

@matrix = global <{ i32, [63 x i32] }> <{ i32 8, [63 x i32] zeroinitializer }>, align 4

define i32 @main() {
  %a = alloca [8 x i32]
  call void @counter(ptr %a, i32 poison)
  %one = load i32, ptr %a
  call void @float_counter(ptr %a, float 0x7FF0000000000000)
  %float = load float, ptr %a
  %two = fptosi float %float to i32
  %nan = bitcast i32 u0x7FC00004 to float
  %least = call float @least(float %nan, i64 100)
  %bits = bitcast float %least to i32
  %four = and i32 %bits, 255
  %eight = call i32 @column(ptr getelementptr (i32, ptr @matrix, i64 1), i32 8)
  %three = add i32 %one, %two
  %twelve = add i32 %four, %eight
  %all = add i32 %three, %twelve
  ret i32 %all
}
