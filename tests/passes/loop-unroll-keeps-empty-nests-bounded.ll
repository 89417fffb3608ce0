; RUN: opt -disable-output -verify-each -passes=loop-unroll-full -pass-remarks=unroll
; Each level leaves only branches. Written out in full, the nest would have millions of them.
define void @nest() {
entry:
  br label %a
a:
  %a.count = phi i32 [ 0, %entry ], [ %a.next, %a.latch ]
  br label %b
b:
  %b.count = phi i32 [ 0, %a ], [ %b.next, %b.latch ]
  br label %c
c:
  %c.count = phi i32 [ 0, %b ], [ %c.next, %c.latch ]
  br label %d
d:
  %d.count = phi i32 [ 0, %c ], [ %d.next, %d.latch ]
  br label %d.latch
d.latch:
  %d.next = add i32 %d.count, 1
  %d.again = icmp ult i32 %d.next, 40
  br i1 %d.again, label %d, label %c.latch
c.latch:
  %c.next = add i32 %c.count, 1
  %c.again = icmp ult i32 %c.next, 40
  br i1 %c.again, label %c, label %b.latch
b.latch:
  %b.next = add i32 %b.count, 1
  %b.again = icmp ult i32 %b.next, 40
  br i1 %b.again, label %b, label %a.latch
a.latch:
  %a.next = add i32 %a.count, 1
  %a.again = icmp ult i32 %a.next, 40
  br i1 %a.again, label %a, label %done
done:
  ret void
}
