; PASSES: loop-unroll
; EXPECT: exit 0
; Each loop runs for every count that its byte allows, 256 among them, and is held against a formula.
target triple = "x86_64-unknown-linux-gnu"

define i32 @counts_up(i8 noundef %end) noinline {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %trips = phi i32 [ 0, %entry ], [ %more, %loop ]
  %more = add i32 %trips, 1
  %next = add i8 %i, 1
  %again = icmp ne i8 %next, %end
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  ret i32 %more
}

; It tests the counter before its step, may leave early, and has two phis that swap.
define i32 @leaves_early(i8 %start, i32 %limit) noinline {
entry:
  br label %loop
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %latch ]
  %trips = phi i32 [ 0, %entry ], [ %more, %latch ]
  %parity = phi i32 [ 0, %entry ], [ %other, %latch ]
  %other = phi i32 [ 1, %entry ], [ %parity, %latch ]
  %square = mul i32 %trips, %trips
  %is_over = icmp uge i32 %square, %limit
  br i1 %is_over, label %done, label %latch
latch:
  %more = add i32 %trips, 1
  %next = add i8 %i, -1
  %again = icmp ne i8 %i, 0
  br i1 %again, label %loop, label %done, !llvm.loop !2
done:
  %both = xor i32 %trips, %parity
  ret i32 %both
}

define i32 @main() {
entry:
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %n, 1
  %end = trunc i32 %next to i8
  %trips = call i32 @counts_up(i8 %end)
  %start = trunc i32 %n to i8
  %got = call i32 @leaves_early(i8 %start, i32 10000)
  %steps = call i32 @llvm.umin.i32(i32 %n, i32 100)
  %wanted = and i32 %steps, -2
  %first = icmp eq i32 %trips, %next
  %second = icmp eq i32 %got, %wanted
  %are_right = and i1 %first, %second
  br i1 %are_right, label %latch, label %wrong
latch:
  %again = icmp ult i32 %next, 256
  br i1 %again, label %loop, label %right
right:
  ret i32 0
wrong:
  ret i32 1
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 4}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.count", i32 3}
