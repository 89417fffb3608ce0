; EXPECT: exit 51
; Unoptimised code keeps busy variables in registers, but not one that is written in part.

define i32 @leaf(i32 %count) noinline {
entry:
  %index = alloca i32
  %byte = alloca i8
  %wide = alloca i64
  store i32 0, ptr %index
  store i8 0, ptr %byte
  store i64 u0x2800000000, ptr %wide
  br label %loop
loop:
  %i = load i32, ptr %index
  store i32 %i, ptr %wide
  %b = load i8, ptr %byte
  %more = add i8 %b, 1
  store i8 %more, ptr %byte
  %next = add i32 %i, 1
  store i32 %next, ptr %index
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  %whole = load i64, ptr %wide
  %high = lshr i64 %whole, 32
  %forty = trunc i64 %high to i32
  %last = load i8, ptr %byte
  %wrapped = zext i8 %last to i32
  %sum = add i32 %forty, %wrapped
  ret i32 %sum
}

define i32 @main() {
entry:
  %round = alloca i32
  %total = alloca i32
  store i32 0, ptr %round
  store i32 -74, ptr %total
  br label %loop
loop:
  %part = call i32 @leaf(i32 257)
  %old = load i32, ptr %total
  %new = add i32 %old, %part
  store i32 %new, ptr %total
  %r = load i32, ptr %round
  %next = add i32 %r, 1
  store i32 %next, ptr %round
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %done
done:
  %result = load i32, ptr %total
  %status = add i32 %result, 2
  ret i32 %status
}
