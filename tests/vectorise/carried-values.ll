; Reductions, choices, inductions and recurrences.
; RUN: opt -disable-output -verify-each -passes=loop-vectorize -pass-remarks=loop-vectorize -pass-remarks-missed=loop-vectorize
; EXPECT: exit 0
; STDOUT: 76465fa581c9c319
; STDOUT: 497a77e8b568cbf1
; STDOUT: 767193f1652b3a50
; STDOUT: dc5c2ac9a8a8bfbb
; STDOUT: afabecec2b5e181f
; STDOUT: f5db564d0beb1bce
; STDOUT: 20de51f483bbe606
; STDOUT: adf7255a4157134f
; STDOUT: b2457253080cf0b9
; STDOUT: 21a51963d0980d67
; STDOUT: 6ed83b381ffab41b
; STDOUT: c8b9b091be7a7586
; STDOUT: 4a9a84fb9da8bff2
; STDOUT: aa03de9abee25508
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Adds on one path and subtracts on the other.
define i64 @conditional_sum(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 5, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %odd = trunc i32 %x to i1
  %up = add i32 %sum, %x
  %down = sub i32 %sum, 3
  %new = select i1 %odd, i32 %up, i32 %down
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = zext i32 %new to i64
  ret i64 %result
}

; Its epilogue may overlap.
define i64 @least(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %best = phi i16 [ 99, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i16, ptr %a, i64 %i
  %x = load i16, ptr %x.at
  %new = call i16 @llvm.smin.i16(i16 %x, i16 %best)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = zext i16 %new to i64
  ret i64 %result
}

; Keeps only a byte of the sum.
define i64 @low_byte(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 777, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %x.at
  %wide = zext i8 %x to i32
  %whole = add i32 %sum, %wide
  %new = and i32 %whole, 255
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = zext i32 %new to i64
  ret i64 %result
}

; Counts in 32 bits, though the count has 64.
define i64 @count(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ -3, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp slt i32 %x, 0
  %one = zext i1 %is to i64
  %new = add i64 %sum, %one
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %new
}

; The total lives at an address that might be in the array.
define i64 @in_memory(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %sum = load i32, ptr %b
  %new = add i32 %sum, %x
  store i32 %new, ptr %b
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 0
}

; Whether any byte matches.
define i64 @any(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %found = phi i8 [ 3, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %x.at
  %is = icmp ugt i8 %x, 250
  %new = select i1 %is, i8 7, i8 %found
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = zext i8 %new to i64
  ret i64 %result
}

; The last match.
define i64 @last_index(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %found = phi i64 [ -1, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp sgt i32 %x, 1800000000
  %new = select i1 %is, i64 %i, i64 %found
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %new
}

; Of equal keys the first wins.
define i64 @first_greatest(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %best = phi i32 [ 2, %entry ], [ %new, %loop ]
  %holder = phi i32 [ 0, %entry ], [ %chosen, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %key = and i32 %x, 7
  %wins = icmp sgt i32 %key, %best
  %new = select i1 %wins, i32 %key, i32 %best
  %chosen = select i1 %wins, i32 %x, i32 %holder
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = zext i32 %chosen to i64
  ret i64 %result
}

; Of equal keys the last wins.
define i64 @last_greatest(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %best = phi i32 [ 2, %entry ], [ %new, %loop ]
  %holder = phi i32 [ 0, %entry ], [ %chosen, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %key = and i32 %x, 7
  %wins = icmp sge i32 %key, %best
  %new = select i1 %wins, i32 %key, i32 %best
  %chosen = select i1 %wins, i32 %x, i32 %holder
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = zext i32 %chosen to i64
  ret i64 %result
}

; The greatest float is a zero of either sign, and the first one stays.
define i64 @first_zero(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %best = phi float [ -1.0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %sign = and i32 %x, -2147483648
  %zero = bitcast i32 %sign to float
  %wins = fcmp ogt float %zero, %best
  %new = select i1 %wins, float %zero, float %best
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %bits = bitcast float %new to i32
  %result = zext i32 %bits to i64
  ret i64 %result
}

; Without `reassoc` the order of the additions stays.
define i64 @ordered(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %real = sitofp i32 %x to float
  %third = fdiv float %real, 3.0
  %term = fdiv float %third, 7.0
  %new = fadd float %sum, %term
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %bits = bitcast float %new to i32
  %result = zext i32 %bits to i64
  ret i64 %result
}

; Its steps are exact, so their order does not matter.
define i64 @float_counter(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %ramp = phi float [ 2.0, %entry ], [ %new, %loop ]
  %ramp.to = getelementptr inbounds float, ptr %b, i64 %i
  store float %ramp, ptr %ramp.to
  %new = fadd fast float %ramp, 0.5
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %bits = bitcast float %new to i32
  %result = zext i32 %bits to i64
  ret i64 %result
}

; The store needs what the last two iterations loaded.
define i64 @two_before(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %one = phi i32 [ 1, %entry ], [ %x, %loop ]
  %two = phi i32 [ 2, %entry ], [ %one, %loop ]
  %mix = sub i32 %one, %two
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = xor i32 %mix, %x
  %y.to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %y.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = zext i32 %one to i64
  ret i64 %result
}

; Each iteration looks at the total so far, so this stays scalar.
define i64 @prefix_sums(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %new = add i32 %sum, %x
  %new.to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %new, ptr %new.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 0
}

define i32 @main() {
  call void @try(ptr @conditional_sum, i64 4, i64 0)
  call void @try(ptr @least, i64 2, i64 0)
  call void @try(ptr @low_byte, i64 1, i64 0)
  call void @try(ptr @count, i64 4, i64 0)
  call void @try(ptr @in_memory, i64 4, i64 0)
  call void @try(ptr @any, i64 1, i64 0)
  call void @try(ptr @last_index, i64 4, i64 0)
  call void @try(ptr @first_greatest, i64 4, i64 0)
  call void @try(ptr @last_greatest, i64 4, i64 0)
  call void @try(ptr @first_zero, i64 4, i64 0)
  call void @try(ptr @ordered, i64 4, i64 0)
  call void @try(ptr @float_counter, i64 1, i64 0)
  call void @try(ptr @two_before, i64 4, i64 0)
  call void @try(ptr @prefix_sums, i64 4, i64 0)
  ret i32 0
}

@counts = constant [10 x i8] [i8 1, i8 2, i8 7, i8 8, i8 9, i8 16, i8 31, i8 32, i8 47, i8 85]
@format = constant [5 x i8] c"%lx\0A\00"

; Prints a checksum of a kernel's results and stores. Its input has no byte to spare, so a read past it is caught.
define void @try(ptr %kernel, i64 %stride, i64 %gap) noinline optnone {
entry:
  br label %run
run:
  %round = phi i64 [ 0, %entry ], [ %again, %run ]
  %sum = phi i64 [ 1, %entry ], [ %total, %run ]
  %entry.at = getelementptr i8, ptr @counts, i64 %round
  %count = load i8, ptr %entry.at
  %n = zext i8 %count to i64
  %whole = mul i64 %n, %stride
  %size = sub i64 %whole, %gap
  %room = mul i64 %n, 12
  %a = call ptr @malloc(i64 %size)
  %b = call ptr @malloc(i64 %room)
  call void @fill(ptr %a, i64 %size)
  call void @fill(ptr %b, i64 %room)
  %result = call i64 %kernel(ptr %a, ptr %b, i64 %n)
  %mixed = add i64 %sum, %result
  %with.a = call i64 @hash(i64 %mixed, ptr %a, i64 %size)
  %total = call i64 @hash(i64 %with.a, ptr %b, i64 %room)
  %again = add i64 %round, 1
  %more = icmp ult i64 %again, 10
  br i1 %more, label %run, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, i64 %total)
  ret void
}

define void @fill(ptr %bytes, i64 %size) noinline optnone {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %state = phi i64 [ %size, %entry ], [ %stirred, %loop ]
  %product = mul i64 %state, 6364136223846793005
  %stirred = add i64 %product, 1
  %high = lshr i64 %stirred, 56
  %byte = trunc i64 %high to i8
  %at = getelementptr i8, ptr %bytes, i64 %i
  store i8 %byte, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %size
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i64 @hash(i64 %start, ptr %bytes, i64 %size) noinline optnone {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i64 [ %start, %entry ], [ %sum, %loop ]
  %at = getelementptr i8, ptr %bytes, i64 %i
  %byte = load i8, ptr %at
  %wide = zext i8 %byte to i64
  %product = mul i64 %hash, 31
  %sum = add i64 %product, %wide
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %size
  br i1 %more, label %loop, label %done
done:
  ret i64 %sum
}

declare ptr @malloc(i64)
declare i32 @printf(ptr, ...)
