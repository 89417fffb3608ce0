; RUN: run
; One poison byte makes the whole loaded integer poison, even if that byte is then masked off.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@word = global i32 0

define i32 @main() {
  %bad = shl nuw i8 -128, 1 ; <- POISON
  %top = getelementptr i8, ptr @word, i64 3
  store i8 %bad, ptr %top
  %w = load i32, ptr @word
  %low = and i32 %w, 255
  %c = icmp eq i32 %low, 0
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 3
no:
  ret i32 99
}
