; PASSES: vector-combine
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define <4 x i32> @reversed_twice(<4 x i32> %a, <4 x i32> %b) {
  %ra = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %rb = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %sum = add nsw <4 x i32> %ra, %rb
  %masked = and <4 x i32> %sum, <i32 1, i32 2, i32 3, i32 4>
  %result = shufflevector <4 x i32> %masked, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %result
}

define <4 x double> @interleaved_again(<4 x double> %a) {
  %m0 = shufflevector <4 x double> %a, <4 x double> poison, <2 x i32> <i32 0, i32 2>
  %p0 = fmul <2 x double> %m0, splat (double 2.0)
  %m1 = shufflevector <4 x double> %a, <4 x double> poison, <2 x i32> <i32 1, i32 3>
  %p1 = fmul <2 x double> %m1, splat (double 3.0)
  %result = shufflevector <2 x double> %p0, <2 x double> %p1, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  ret <4 x double> %result
}

define i32 @one_lane(<4 x i32> %a, <4 x i32> %b) {
  %x = extractelement <4 x i32> %a, i64 2
  %y = extractelement <4 x i32> %b, i64 2
  %sum = add i32 %x, %y
  ret i32 %sum
}

; The other lanes may divide by zero.
define float @one_quotient(<4 x i32> %a, <4 x i32> %b) {
  %x = extractelement <4 x i32> %a, i64 2
  %y = extractelement <4 x i32> %b, i64 2
  %quotient = udiv i32 %x, %y
  %result = sitofp i32 %quotient to float
  ret float %result
}

define i32 @one_lane_of_a_quotient(<4 x i32> %a, <4 x i32> %b) {
  %quotients = udiv <4 x i32> %a, %b
  %result = extractelement <4 x i32> %quotients, i64 1
  ret i32 %result
}
