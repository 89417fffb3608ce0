; EXPECT: exit 42
; PASSES: licm
; A loop that makes no store leaves a stack slot alone.

; An `i1` cannot carry the byte that is there.
define i8 @narrow_type(i1 %writes, i32 %n) {
entry:
  %slot = alloca i8
  store i8 42, ptr %slot
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %writes, label %write, label %latch
write:
  store i1 true, ptr %slot
  br label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  %byte = load i8, ptr %slot
  ret i8 %byte
}

define void @outside_its_lifetime(i1 %writes, i32 %n) {
entry:
  %slot = alloca i32
  br i1 %writes, label %start, label %loop
start:
  call void @llvm.lifetime.start.p0(ptr %slot)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 0, %start ], [ %next, %latch ]
  br i1 %writes, label %write, label %latch
write:
  store i32 %i, ptr %slot
  br label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define i32 @main() {
  call void @outside_its_lifetime(i1 false, i32 3)
  %byte = call i8 @narrow_type(i1 false, i32 3)
  %status = zext i8 %byte to i32
  ret i32 %status
}
