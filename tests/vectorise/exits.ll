; Loops with more than one way out.
; RUN: opt -disable-output -verify-each -passes=loop-vectorize -pass-remarks=loop-vectorize -pass-remarks-missed=loop-vectorize
; EXPECT: exit 0
; STDOUT: 1d8972df2cefff5c
; STDOUT: b9f068e8fc766c35
; STDOUT: a0283ae0866cf8d
; STDOUT: 72521d518a14b4e
; STDOUT: 72521d518a14b4e
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@text = global [78 x i8] c"Vectors may test many letters at once, but never one that lies beyond the end."

; For some counts the bounds check fails first.
define i64 @checked(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %length = xor i64 %n, 10
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %new, %latch ]
  %inside = icmp ult i64 %i, %length
  br i1 %inside, label %latch, label %failed
failed:
  %seen = zext i32 %sum to i64
  %both = add i64 %seen, %i
  ret i64 %both
latch:
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %x.to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %x.to
  %new = add i32 %sum, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = zext i32 %new to i64
  ret i64 %result
}

; The count goes past the variable, but the search ends inside it.
define i64 @find(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %skipped = and i64 %n, 31
  %start = getelementptr i8, ptr @text, i64 %skipped
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x.at = getelementptr inbounds i8, ptr %start, i64 %i
  %x = load i8, ptr %x.at
  %is = icmp eq i8 %x, 46
  br i1 %is, label %found, label %latch
found:
  ret i64 %i
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 -1
}

; Nothing is stored or added from the iteration that leaves on.
define i64 @copy_until(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %size = shl i64 %n, 2
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %a, i64 %size) ]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %new, %latch ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp sgt i32 %x, 2050000000
  br i1 %is, label %done, label %latch
latch:
  %x.to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %x.to
  %new = add i32 %sum, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %total = phi i32 [ %sum, %loop ], [ %new, %latch ]
  %result = zext i32 %total to i64
  ret i64 %result
}

; Nothing says that all of the count may be read, so this stays scalar.
define i64 @unknown_size(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x.at = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %x.at
  %is = icmp eq i8 %x, 46
  br i1 %is, label %found, label %latch
found:
  ret i64 %i
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 -1
}

; The assumption is from before a call, so this stays scalar.
define i64 @maybe_freed(ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %a, i64 %n) ]
  call void @fill(ptr %a, i64 %n)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x.at = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %x.at
  %is = icmp eq i8 %x, 46
  br i1 %is, label %found, label %latch
found:
  ret i64 %i
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 -1
}

define i32 @main() {
  call void @try(ptr @checked, i64 4, i64 0)
  call void @try(ptr @find, i64 1, i64 0)
  call void @try(ptr @copy_until, i64 4, i64 0)
  call void @try(ptr @unknown_size, i64 1, i64 0)
  call void @try(ptr @maybe_freed, i64 1, i64 0)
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
