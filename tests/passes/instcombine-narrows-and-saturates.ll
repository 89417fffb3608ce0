; RUN: opt -S --check -passes=instcombine
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i8 @brighten(i8 %x) {
  %is_high = icmp ugt i8 %x, 215
  %wide = zext i8 %x to i32
  %sum = add nuw nsw i32 %wide, 40
  %clamped = select i1 %is_high, i32 255, i32 %sum
  %result = trunc i32 %clamped to i8
  ret i8 %result
}

; The carry is needed.
define i8 @average(i8 %x, i8 %y) {
  %a = zext i8 %x to i32
  %b = zext i8 %y to i32
  %sum = add i32 %a, %b
  %half = lshr i32 %sum, 1
  %result = trunc i32 %half to i8
  ret i8 %result
}

define <2 x i8> @mix(<2 x i8> %x, <2 x i8> %y) {
  %a = sext <2 x i8> %x to <2 x i32>
  %b = sext <2 x i8> %y to <2 x i32>
  %sum = add <2 x i32> %a, %b
  %is_low = icmp slt <2 x i32> %sum, splat (i32 -128)
  %is_high = icmp sgt <2 x i32> %sum, splat (i32 127)
  %raised = select <2 x i1> %is_low, <2 x i32> splat (i32 -128), <2 x i32> %sum
  %clamped = select <2 x i1> %is_high, <2 x i32> splat (i32 127), <2 x i32> %raised
  %result = trunc <2 x i32> %clamped to <2 x i8>
  ret <2 x i8> %result
}

define <2 x i16> @known_lanes(<2 x i8> %x) {
  %wide = zext <2 x i8> %x to <2 x i16>
  %result = call <2 x i16> @llvm.umin.v2i16(<2 x i16> %wide, <2 x i16> splat (i16 300))
  ret <2 x i16> %result
}

define i8 @two_sums(<2 x i8> %x, <2 x i8> %y, i8 %start) {
  %first = call i8 @llvm.vector.reduce.add.v2i8(<2 x i8> %x)
  %partial = add nsw i8 %start, %first
  %second = call i8 @llvm.vector.reduce.add.v2i8(<2 x i8> %y)
  %result = add nsw i8 %partial, %second
  ret i8 %result
}

define <2 x i8> @of_splats(i8 noundef %x) {
  %first = insertelement <2 x i8> poison, i8 %x, i64 0
  %splat = shufflevector <2 x i8> %first, <2 x i8> poison, <2 x i32> zeroinitializer
  %result = mul <2 x i8> %splat, splat (i8 3)
  ret <2 x i8> %result
}
