; Overlapping, reversed, interleaved, indexed and conditional accesses, and narrow lanes.
; RUN: opt -disable-output -verify-each -passes=loop-vectorize -pass-remarks=loop-vectorize -pass-remarks-missed=loop-vectorize
; EXPECT: exit 0
; STDOUT: 2d286df10378cb1d
; STDOUT: 5e7d9b9030a92926
; STDOUT: f3d6d8a4b1efc877
; STDOUT: 3fc207e0de958903
; STDOUT: df37c3ca8db6e8b6
; STDOUT: 3fc207e0de958903
; STDOUT: ed35fec5e9f616d2
; STDOUT: 9d7aee959e3631d3
; STDOUT: 6403c7f418cfc1f1
; STDOUT: d8969d251a3c2656
; STDOUT: 8b5ef6073259a036
; STDOUT: 76228310b29e5eea
; STDOUT: f5aeb1ea00703ea9
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; By the count, the store lies a little before, at or after the load.
define i64 @shifted(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %few = urem i64 %n, 5
  %shift = call i64 @llvm.umin.i64(i64 %few, i64 %n)
  %base = call i64 @llvm.umin.i64(i64 2, i64 %n)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = phi i64 [ %base, %entry ], [ %on, %loop ]
  %on = add i64 %from, 1
  %x.at = getelementptr inbounds i32, ptr %b, i64 %from
  %x = load i32, ptr %x.at
  %y = mul i32 %x, 5
  %to = add i64 %i, %shift
  %y.to = getelementptr inbounds i32, ptr %b, i64 %to
  store i32 %y, ptr %y.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 0
}

; Reads from the end, and writes from the start.
define i64 @backwards(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %last = add i64 %n, -1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %back = sub i64 %last, %i
  %x.at = getelementptr inbounds i32, ptr %a, i64 %back
  %x = load i32, ptr %x.at
  %x.to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %x.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 0
}

; All accesses go backwards, so none is reversed.
define i64 @mirrored(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %last = add i64 %n, -1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %before = phi i32 [ 9, %entry ], [ %x, %loop ]
  %back = sub i64 %last, %i
  %x.at = getelementptr inbounds i32, ptr %a, i64 %back
  %x = load i32, ptr %x.at
  %number = trunc i64 %i to i32
  %sum = add i32 %x, %number
  %y = sub i32 %sum, %before
  %y.to = getelementptr inbounds i32, ptr %b, i64 %back
  store i32 %y, ptr %y.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = zext i32 %y to i64
  ret i64 %result
}

; The gap after the last element is not there.
define i64 @gap(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %even = shl i64 %i, 1
  %x.at = getelementptr inbounds i16, ptr %a, i64 %even
  %x = load i16, ptr %x.at
  %x.to = getelementptr inbounds i16, ptr %b, i64 %i
  store i16 %x, ptr %x.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 0
}

; Nor is the gap before the first.
define i64 @gap_backwards(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %last = add i64 %n, -1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %all = phi i16 [ 0, %entry ], [ %new, %loop ]
  %back = sub i64 %last, %i
  %even = shl i64 %back, 1
  %x.at = getelementptr inbounds i16, ptr %a, i64 %even
  %x = load i16, ptr %x.at
  %new = xor i16 %all, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = zext i16 %new to i64
  ret i64 %result
}

; The index of the store is half of a counter that steps by two.
define i64 @halved(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %counter = phi i64 [ 1, %entry ], [ %on, %loop ]
  %twice = shl i64 %i, 1
  %x.at = getelementptr inbounds i16, ptr %a, i64 %twice
  %x = load i16, ptr %x.at
  %half = lshr i64 %counter, 1
  %x.to = getelementptr inbounds i16, ptr %b, i64 %half
  store i16 %x, ptr %x.to
  %on = add i64 %counter, 2
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 0
}

; For the greater counts the counter wraps, and a check leaves those to the scalar loop.
define i64 @halved_wrapping(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %back = and i64 %n, 1
  %table = call ptr @malloc(i64 129)
  call void @fill(ptr %table, i64 129)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %counter = phi i8 [ 180, %entry ], [ %on, %loop ]
  %half = lshr i8 %counter, 1
  %low = zext i8 %half to i64
  %index = add i64 %low, %back
  %x.at = getelementptr inbounds i8, ptr %table, i64 %index
  %x = load i8, ptr %x.at
  %x.to = getelementptr inbounds i8, ptr %b, i64 %i
  store i8 %x, ptr %x.to
  %on = add i8 %counter, 2
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 0
}

; Each field is computed in another way.
define i64 @three_fields(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = mul i64 %i, 3
  %second = add i64 %first, 1
  %third = add i64 %first, 2
  %x.at = getelementptr inbounds i32, ptr %a, i64 %first
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %a, i64 %second
  %y = load i32, ptr %y.at
  %z.at = getelementptr inbounds i32, ptr %a, i64 %third
  %z = load i32, ptr %z.at
  %u = add i32 %x, %y
  %v = xor i32 %y, %z
  %w = shl i32 %z, 3
  %u.to = getelementptr inbounds i32, ptr %b, i64 %first
  store i32 %u, ptr %u.to
  %v.to = getelementptr inbounds i32, ptr %b, i64 %second
  store i32 %v, ptr %v.to
  %w.to = getelementptr inbounds i32, ptr %b, i64 %third
  store i32 %w, ptr %w.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret i64 0
}

; Both fields are computed alike, but for a sign.
define i64 @complex(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %even = shl i64 %i, 1
  %odd = or disjoint i64 %even, 1
  %p.at = getelementptr inbounds i16, ptr %a, i64 %even
  %p = load i16, ptr %p.at
  %q.at = getelementptr inbounds i16, ptr %a, i64 %odd
  %q = load i16, ptr %q.at
  %x = sitofp i16 %p to float
  %y = sitofp i16 %q to float
  %x3 = fmul float %x, 3.0
  %y5 = fmul float %y, 5.0
  %x5 = fmul float %x, 5.0
  %y3 = fmul float %y, 3.0
  %re = fsub float %x3, %y5
  %im = fadd float %x5, %y3
  %re.to = getelementptr inbounds float, ptr %b, i64 %even
  store float %re, ptr %re.to
  %im.to = getelementptr inbounds float, ptr %b, i64 %odd
  store float %im, ptr %im.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 0
}

; A long stride, and an index that is loaded.
define i64 @by_lane(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %new, %loop ]
  %far = mul i64 %i, 40
  %x.at = getelementptr inbounds i8, ptr %a, i64 %far
  %x = load i8, ptr %x.at
  %low = and i8 %x, 7
  %index = zext i8 %low to i64
  %y.at = getelementptr inbounds i8, ptr %b, i64 %index
  %y = load i8, ptr %y.at
  %new = add i8 %sum, %y
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  %result = zext i8 %new to i64
  ret i64 %result
}

; Each path stores, so one store does for them all.
define i64 @all_paths(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %at = getelementptr inbounds i32, ptr %b, i64 %i
  %kind = and i32 %x, 3
  switch i32 %kind, label %other [ i32 0, label %even i32 2, label %even i32 1, label %one ]
even:
  store i32 %x, ptr %at
  br label %latch
one:
  store i32 1, ptr %at
  br label %latch
other:
  %old = load i32, ptr %at
  %mix = xor i32 %old, %x
  store i32 %mix, ptr %at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 0
}

; The load, the division and the store must not happen in the other lanes.
define i64 @guarded(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %left = sub i64 %n, %i
  %inside = icmp ugt i64 %left, 1
  br i1 %inside, label %load, label %latch
load:
  %after = add i64 %i, 1
  %x.at = getelementptr inbounds i32, ptr %a, i64 %after
  %x = load i32, ptr %x.at
  %divisor = and i32 %x, 3
  %is_zero = icmp eq i32 %divisor, 0
  br i1 %is_zero, label %latch, label %divide
divide:
  %y = udiv i32 1000, %divisor
  %y.to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %y.to
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret i64 0
}

; All of this fits in 16 bits.
define i64 @narrow(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p.at = getelementptr inbounds i8, ptr %a, i64 %i
  %p = load i8, ptr %p.at
  %q.at = getelementptr inbounds i8, ptr %b, i64 %i
  %q = load i8, ptr %q.at
  %x = sext i8 %p to i32
  %y = zext i8 %q to i32
  %product = mul nsw i32 %x, %y
  %eighth = ashr i32 %product, 3
  %less = icmp slt i32 %x, %y
  %third = sdiv i32 %x, 3
  %rest = srem i32 %y, 5
  %either = select i1 %less, i32 %third, i32 %rest
  %sum = add nsw i32 %eighth, %either
  %size = call i32 @llvm.abs.i32(i32 %sum, i1 true)
  %clamped = call i32 @llvm.smin.i32(i32 %size, i32 200)
  %z = trunc nuw i32 %clamped to i8
  %z.to = getelementptr inbounds i8, ptr %b, i64 %i
  store i8 %z, ptr %z.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 0
}

define i32 @main() {
  call void @try(ptr @shifted, i64 4, i64 0)
  call void @try(ptr @backwards, i64 4, i64 0)
  call void @try(ptr @mirrored, i64 4, i64 0)
  call void @try(ptr @gap, i64 4, i64 2)
  call void @try(ptr @gap_backwards, i64 4, i64 2)
  call void @try(ptr @halved, i64 4, i64 2)
  call void @try(ptr @halved_wrapping, i64 2, i64 0)
  call void @try(ptr @three_fields, i64 12, i64 0)
  call void @try(ptr @complex, i64 4, i64 0)
  call void @try(ptr @by_lane, i64 40, i64 39)
  call void @try(ptr @all_paths, i64 4, i64 0)
  call void @try(ptr @guarded, i64 4, i64 0)
  call void @try(ptr @narrow, i64 1, i64 0)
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

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
