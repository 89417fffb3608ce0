; RUN: opt -disable-output -passes=slp-vectorizer -pass-remarks=slp-vectorizer -pass-remarks-missed=slp-vectorizer
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @apart(ptr noalias %a, ptr %b) {
  %x0 = load double, ptr %b
  %y0 = fmul double %x0, 3.0
  store double %y0, ptr %a
  %b.1 = getelementptr inbounds double, ptr %b, i64 1
  %x1 = load double, ptr %b.1
  %y1 = fmul double %x1, 3.0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  store double %y1, ptr %a.1
  ret void
}

define void @overlapping(ptr %a, ptr %b) {
  %x0 = load double, ptr %b
  %y0 = fdiv double %x0, 3.0
  store double %y0, ptr %a
  %b.1 = getelementptr inbounds double, ptr %b, i64 1
  %x1 = load double, ptr %b.1
  %y1 = fdiv double %x1, 3.0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  store double %y1, ptr %a.1
  ret void
}

define void @gathered(ptr %a, i64 %x0, i64 %x1) {
  %y0 = add i64 %x0, 3
  store i64 %y0, ptr %a
  %y1 = add i64 %x1, 3
  %a.1 = getelementptr inbounds i64, ptr %a, i64 1
  store i64 %y1, ptr %a.1
  ret void
}
