; PASSES: loop-unroll,dce,sroa,instcombine,simplifycfg
target triple = "x86_64-unknown-linux-gnu"

@weights = constant [3 x i32] [i32 2, i32 0, i32 5]

; The inner loop's count depends on the outer counter, and only has a bound until that loop is written out too.
define i32 @triangle() {
entry:
  br label %outer
outer:
  %i = phi i32 [ 1, %entry ], [ %i.next, %outer.latch ]
  %total = phi i32 [ 0, %entry ], [ %sum.next, %outer.latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
  %sum = phi i32 [ %total, %outer ], [ %sum.next, %inner ]
  %at = getelementptr i32, ptr @weights, i32 %j
  %weight = load i32, ptr %at
  %sum.next = add i32 %sum, %weight
  %j.next = add nuw nsw i32 %j, 1
  %more = icmp ult i32 %j.next, %i
  br i1 %more, label %inner, label %outer.latch
outer.latch:
  %i.next = add nuw nsw i32 %i, 1
  %again = icmp ult i32 %i.next, 4
  br i1 %again, label %outer, label %done
done:
  ret i32 %sum.next
}

; No constant counts the iterations, but the two pointers are a constant apart.
define i32 @walks_a_slot(i32 %a, i32 %b) {
entry:
  %pair = alloca [2 x i32]
  store i32 %a, ptr %pair
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %b, ptr %second
  %end = getelementptr inbounds i8, ptr %pair, i64 8
  br label %loop
loop:
  %at = phi ptr [ %pair, %entry ], [ %next, %loop ]
  %product = phi i32 [ 1, %entry ], [ %more, %loop ]
  %factor = load i32, ptr %at
  %more = mul i32 %product, %factor
  %next = getelementptr inbounds i8, ptr %at, i64 4
  %is_done = icmp eq ptr %next, %end
  br i1 %is_done, label %done, label %loop
done:
  ret i32 %more
}

define i32 @at_most_four(ptr %p, i32 %n) {
entry:
  %last = and i32 %n, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 1
  %is_done = icmp eq i32 %i, %last
  br i1 %is_done, label %done, label %loop
done:
  ret i32 %next
}
