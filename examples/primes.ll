; Counts the primes below 1000 with a sieve.

@format = private constant [22 x i8] c"%d primes below 1000\0A\00"
@is_composite = internal global [1000 x i8] zeroinitializer

declare i32 @printf(ptr, ...)

define internal void @strike_multiples(i64 %prime) {
entry:
  %square = mul nuw i64 %prime, %prime
  br label %test

test:
  %multiple = phi i64 [ %square, %entry ], [ %next, %strike ]
  %is_listed = icmp ult i64 %multiple, 1000
  br i1 %is_listed, label %strike, label %done

strike:
  %mark = getelementptr inbounds i8, ptr @is_composite, i64 %multiple
  store i8 1, ptr %mark
  %next = add nuw i64 %multiple, %prime
  br label %test

done:
  ret void
}

define i32 @main() {
entry:
  br label %look

look:
  %number = phi i64 [ 2, %entry ], [ %next, %step ]
  %count = phi i32 [ 0, %entry ], [ %new_count, %step ]
  %mark = getelementptr inbounds i8, ptr @is_composite, i64 %number
  %marked = load i8, ptr %mark
  %is_prime = icmp eq i8 %marked, 0
  br i1 %is_prime, label %prime, label %step

prime:
  call void @strike_multiples(i64 %number)
  %one_more = add nsw i32 %count, 1
  br label %step

step:
  %new_count = phi i32 [ %count, %look ], [ %one_more, %prime ]
  %next = add nuw i64 %number, 1
  %is_last = icmp eq i64 %next, 1000
  br i1 %is_last, label %done, label %look

done:
  call i32 (ptr, ...) @printf(ptr @format, i32 %new_count)
  ret i32 0
}
