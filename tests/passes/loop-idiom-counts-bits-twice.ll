; The second loop goes on from the count of the first.
; PASSES: loop-idiom,simplifycfg,instcombine
; PROCESSOR: popcnt
; EXPECT: exit 7
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @both(i32 %a, i32 %b) "target-features"="+popcnt" {
entry:
  br label %first
first:
  %x = phi i32 [ %a, %entry ], [ %x.next, %first ]
  %i = phi i32 [ 0, %entry ], [ %i.next, %first ]
  %x.less = add i32 %x, -1
  %x.next = and i32 %x, %x.less
  %i.next = add i32 %i, 1
  %x.more = icmp ne i32 %x.next, 0
  br i1 %x.more, label %first, label %between
between:
  br label %second
second:
  %y = phi i32 [ %b, %between ], [ %y.next, %second ]
  %j = phi i32 [ %i.next, %between ], [ %j.next, %second ]
  %y.less = add i32 %y, -1
  %y.next = and i32 %y, %y.less
  %j.next = add i32 %j, 1
  %y.more = icmp ne i32 %y.next, 0
  br i1 %y.more, label %second, label %done
done:
  ret i32 %j.next
}

define i32 @main() {
  %count = call i32 @both(i32 15, i32 7)
  ret i32 %count
}
