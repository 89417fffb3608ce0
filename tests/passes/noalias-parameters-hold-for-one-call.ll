; EXPECT: exit 48
; PASSES: inline,function(gvn,licm,dse)
; The two parameters never meet within a call, but each call writes what the next one reads.
@cells = global [2 x i32] [i32 1, i32 0]
@first = global ptr @cells

define internal void @add_times(ptr noalias %to, ptr noalias %from, i32 %times) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %from
  %old = load i32, ptr %to
  %new = add i32 %old, %x
  store i32 %new, ptr %to
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %times
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @main() {
entry:
  %start = load ptr, ptr @first
  %second = getelementptr i32, ptr @cells, i64 1
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = phi ptr [ %start, %entry ], [ %to, %loop ]
  %to = phi ptr [ %second, %entry ], [ %from, %loop ]
  call void @add_times(ptr %to, ptr %from, i32 2)
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %exit
exit:
  %a = load i32, ptr @cells
  %b = load i32, ptr %second
  %sum = add i32 %a, %b
  %result = add i32 %sum, 7
  ret i32 %result
}
