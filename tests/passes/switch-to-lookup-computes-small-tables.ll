; PASSES: switch-to-lookup,instcombine,simplifycfg
; EXPECT: exit 76

define i32 @linear(i8 %x) noinline {
entry:
  switch i8 %x, label %join [ i8 -1, label %a  i8 0, label %b  i8 1, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %result = phi i32 [ 0, %entry ], [ 30, %a ], [ 20, %b ], [ 10, %c ]
  ret i32 %result
}

define i32 @packed(i32 %x) noinline {
entry:
  switch i32 %x, label %join [ i32 9, label %a  i32 10, label %b  i32 13, label %a  i32 32, label %b ]
a:
  br label %join
b:
  br label %join
join:
  %result = phi i32 [ 0, %entry ], [ 3, %a ], [ 1, %b ]
  ret i32 %result
}

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ -40, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %byte = trunc i32 %i to i8
  %first = call i32 @linear(i8 %byte)
  %second = call i32 @packed(i32 %i)
  %twice = shl i32 %second, 1
  %both = add i32 %first, %twice
  %total = add i32 %sum, %both
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}
