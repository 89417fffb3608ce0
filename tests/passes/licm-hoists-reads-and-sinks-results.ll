; PASSES: licm
declare i64 @length(ptr captures(none)) nounwind willreturn memory(argmem: read)
declare i64 @pure() nounwind willreturn memory(read)
declare void @tick() nounwind willreturn memory(inaccessiblemem: readwrite)

; Only the first call leaves: the others read what the loop writes.
define void @calls(ptr noalias %text, ptr noalias %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %n = call i64 @length(ptr %text)
  %written = call i64 @length(ptr %out)
  %hidden = call i64 @pure()
  call void @tick()
  %step = add i64 %written, %hidden
  %p = getelementptr i8, ptr %out, i64 %i
  store i8 1, ptr %p
  %next = add i64 %i, %step
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The length is read for certain, so the pointer before it can be read too. The field after it may not be there.
define i64 @fields(ptr %vector) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %at.length = getelementptr inbounds i8, ptr %vector, i64 16
  %length = load i64, ptr %at.length, align 8
  %inside = icmp ult i64 %i, %length
  br i1 %inside, label %body, label %exit
body:
  %at.data = getelementptr inbounds i8, ptr %vector, i64 8
  %data = load ptr, ptr %at.data, align 8, !noundef !{}
  %at.step = getelementptr inbounds i8, ptr %vector, i64 24
  %step = load i64, ptr %at.step, align 8
  %p = getelementptr i64, ptr %data, i64 %step
  %next = load i64, ptr %p
  br label %loop
exit:
  ret i64 %i
}

; The division after the join runs whenever the loop does, and the one in the arm does not.
define i32 @after_a_diamond(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %join ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %arm, label %join
arm:
  %maybe = udiv i32 %b, %a
  br label %join
join:
  %from = phi i32 [ %i, %loop ], [ %maybe, %arm ]
  %sure = udiv i32 %a, %b
  %next = add i32 %from, %sure
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; The load before the store stays, and the one after it sinks.
define i32 @last_values(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr i32, ptr %a, i64 %i
  %q = getelementptr i32, ptr %b, i64 %i
  %before = load i32, ptr %p
  store i32 0, ptr %q
  %after = load i32, ptr %p
  %product = mul i32 %before, %after
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %product
}
