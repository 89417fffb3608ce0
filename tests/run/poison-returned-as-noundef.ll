; RUN: run
; A noundef return value may not be poison.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define noundef i8 @narrow(i32 %a) {
  %t = trunc nuw i32 %a to i8 ; <- POISON
  ret i8 %t ; <- UB
}

define i32 @main() {
  %unused = call i8 @narrow(i32 256)
  ret i32 3
}
