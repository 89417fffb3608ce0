; EXPECT: exit 0

; Nothing is passed for the `undef`s, and the calls make the frozen values visit the stack.
@copies = global [8 x i64] zeroinitializer

define void @clobber(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f) noinline {
  %slot = alloca i64
  store volatile i64 %a, ptr %slot
  ret void
}

define i1 @is_stable(i1 %is_set, i64 %seed) noinline {
entry:
  br i1 %is_set, label %set, label %join
set:
  %v0 = mul i64 %seed, 11
  %v1 = mul i64 %seed, 13
  %v2 = mul i64 %seed, 15
  %v3 = mul i64 %seed, 17
  %v4 = mul i64 %seed, 19
  %v5 = mul i64 %seed, 21
  %v6 = mul i64 %seed, 23
  %v7 = mul i64 %seed, 25
  br label %join
join:
  %p0 = phi i64 [ undef, %entry ], [ %v0, %set ]
  %p1 = phi i64 [ undef, %entry ], [ %v1, %set ]
  %p2 = phi i64 [ undef, %entry ], [ %v2, %set ]
  %p3 = phi i64 [ undef, %entry ], [ %v3, %set ]
  %p4 = phi i64 [ undef, %entry ], [ %v4, %set ]
  %p5 = phi i64 [ undef, %entry ], [ %v5, %set ]
  %p6 = phi i64 [ undef, %entry ], [ %v6, %set ]
  %p7 = phi i64 [ undef, %entry ], [ %v7, %set ]
  %f0 = freeze i64 %p0
  store volatile i64 %f0, ptr getelementptr (i64, ptr @copies, i64 0)
  %f1 = freeze i64 %p1
  store volatile i64 %f1, ptr getelementptr (i64, ptr @copies, i64 1)
  %f2 = freeze i64 %p2
  store volatile i64 %f2, ptr getelementptr (i64, ptr @copies, i64 2)
  %f3 = freeze i64 %p3
  store volatile i64 %f3, ptr getelementptr (i64, ptr @copies, i64 3)
  %f4 = freeze i64 %p4
  store volatile i64 %f4, ptr getelementptr (i64, ptr @copies, i64 4)
  %f5 = freeze i64 %p5
  store volatile i64 %f5, ptr getelementptr (i64, ptr @copies, i64 5)
  %f6 = freeze i64 %p6
  store volatile i64 %f6, ptr getelementptr (i64, ptr @copies, i64 6)
  %f7 = freeze i64 %p7
  store volatile i64 %f7, ptr getelementptr (i64, ptr @copies, i64 7)
  call void @clobber(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6)
  %c0 = load volatile i64, ptr getelementptr (i64, ptr @copies, i64 0)
  %d0 = xor i64 %c0, %f0
  %any0 = or i64 %d0, 0
  %c1 = load volatile i64, ptr getelementptr (i64, ptr @copies, i64 1)
  %d1 = xor i64 %c1, %f1
  %any1 = or i64 %d1, %any0
  %c2 = load volatile i64, ptr getelementptr (i64, ptr @copies, i64 2)
  %d2 = xor i64 %c2, %f2
  %any2 = or i64 %d2, %any1
  %c3 = load volatile i64, ptr getelementptr (i64, ptr @copies, i64 3)
  %d3 = xor i64 %c3, %f3
  %any3 = or i64 %d3, %any2
  %c4 = load volatile i64, ptr getelementptr (i64, ptr @copies, i64 4)
  %d4 = xor i64 %c4, %f4
  %any4 = or i64 %d4, %any3
  %c5 = load volatile i64, ptr getelementptr (i64, ptr @copies, i64 5)
  %d5 = xor i64 %c5, %f5
  %any5 = or i64 %d5, %any4
  %c6 = load volatile i64, ptr getelementptr (i64, ptr @copies, i64 6)
  %d6 = xor i64 %c6, %f6
  %any6 = or i64 %d6, %any5
  %c7 = load volatile i64, ptr getelementptr (i64, ptr @copies, i64 7)
  %d7 = xor i64 %c7, %f7
  %any7 = or i64 %d7, %any6
  %is_same = icmp eq i64 %any7, 0
  ret i1 %is_same
}

define i32 @main() {
  %is_stable = call i1 @is_stable(i1 false, i64 12345)
  %status = select i1 %is_stable, i32 0, i32 1
  ret i32 %status
}
