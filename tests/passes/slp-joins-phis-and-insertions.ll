; PASSES: slp-vectorizer
; EXPECT: exit 42
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@points = constant [4 x double] [double 1.0, double 2.0, double 3.0, double 4.0]

define double @sums(ptr %a, ptr %end) {
entry:
  br label %loop

loop:
  %p = phi ptr [ %a, %entry ], [ %next, %loop ]
  %s1 = phi double [ 0.0, %entry ], [ %t1, %loop ]
  %s0 = phi double [ 0.0, %entry ], [ %t0, %loop ]
  %x0 = load double, ptr %p
  %t0 = fadd double %s0, %x0
  %p.1 = getelementptr inbounds double, ptr %p, i64 1
  %x1 = load double, ptr %p.1
  %t1 = fadd double %s1, %x1
  %next = getelementptr double, ptr %p, i64 2
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done

done:
  %ratio = fdiv double %t1, %t0
  ret double %ratio
}

define <2 x double> @scaled(<2 x double> %v) {
  %x0 = extractelement <2 x double> %v, i64 1
  %y0 = fmul double %x0, 28.0
  %x1 = extractelement <2 x double> %v, i64 0
  %y1 = fmul double %x1, 29.0
  %first = insertelement <2 x double> poison, double %y0, i64 0
  %both = insertelement <2 x double> %first, double %y1, i64 1
  ret <2 x double> %both
}

define { double, double } @inverses(ptr %a) {
  %x0 = load double, ptr %a
  %y0 = fdiv double 1.0, %x0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  %x1 = load double, ptr %a.1
  %y1 = fdiv double 1.0, %x1
  %first = insertvalue { double, double } poison, double %y0, 0
  %both = insertvalue { double, double } %first, double %y1, 1
  ret { double, double } %both
}

define i32 @main() {
  %ratio = call double @sums(ptr @points, ptr getelementptr (double, ptr @points, i64 4))
  %pair = insertelement <2 x double> zeroinitializer, double %ratio, i64 1
  %scaled = call <2 x double> @scaled(<2 x double> %pair)
  %first = extractelement <2 x double> %scaled, i64 0
  %status = fptosi double %first to i32
  ret i32 %status
}
