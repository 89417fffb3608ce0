; PASSES: loop-idiom,simplifycfg,instcombine
; PROCESSOR: popcnt
; EXPECT: exit 36
; A start of zero takes one iteration too.

target triple = "x86_64-unknown-linux-gnu"

define i32 @ones(i32 %start) #0 {
entry:
  br label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %less = add i32 %x, -1
  %next = and i32 %less, %x
  %more = add i32 %count, 1
  %is_zero = icmp eq i32 %next, 0
  br i1 %is_zero, label %done, label %loop
done:
  ret i32 %more
}

define i32 @length(i32 %start) #0 {
entry:
  br label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %next = lshr i32 %x, 1
  %more = add i32 %count, 1
  %is_zero = icmp eq i32 %next, 0
  br i1 %is_zero, label %done, label %loop
done:
  ret i32 %more
}

define i32 @from_top(i32 %start) #0 {
entry:
  br label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %next = shl i32 %x, 1
  %more = add i32 %count, 1
  %is_zero = icmp eq i32 %next, 0
  br i1 %is_zero, label %done, label %loop
done:
  ret i32 %more
}

define i32 @main() {
  %three = call i32 @ones(i32 11)
  %one = call i32 @ones(i32 0)
  %four = call i32 @length(i32 11)
  %twenty_eight = call i32 @from_top(i32 48)
  %a = add i32 %three, %one
  %b = add i32 %a, %four
  %status = add i32 %b, %twenty_eight
  ret i32 %status
}

attributes #0 = { "target-features"="+popcnt" }
