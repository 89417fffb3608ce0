; PASSES: simplifycfg<assume-reachable>

declare void @step(i32)
declare i8 @llvm.scmp.i8.i32(i32, i32)

define i32 @chain(i8 noundef %byte) {
entry:
  %is_space = icmp eq i8 %byte, 32
  %is_tab = icmp eq i8 %byte, 9
  %is_blank = or i1 %is_space, %is_tab
  br i1 %is_blank, label %join, label %second
second:
  %is_other = icmp ne i8 %byte, 10
  br i1 %is_other, label %other, label %join
other:
  call void @step(i32 0)
  br label %join
join:
  %kind = phi i32 [ 1, %entry ], [ 2, %second ], [ 0, %other ]
  ret i32 %kind
}

; A switch on undef would be undefined, so the comparisons stay.
define void @maybe_undef(i8 %byte) {
  %a = icmp eq i8 %byte, 32
  %b = icmp eq i8 %byte, 9
  %c = icmp eq i8 %byte, 13
  %ab = or i1 %a, %b
  %any = or i1 %ab, %c
  br i1 %any, label %found, label %done
found:
  call void @step(i32 0)
  br label %done
done:
  ret void
}

define void @range(i8 %x) {
  switch i8 %x, label %done [ i8 127, label %found  i8 -128, label %found  i8 126, label %found ]
found:
  call void @step(i32 0)
  br label %done
done:
  ret void
}

define void @niche(i1 noundef %is_tagged, i32 %tag) {
  %variant = select i1 %is_tagged, i32 %tag, i32 7
  switch i32 %variant, label %done [ i32 0, label %first  i32 7, label %second ]
first:
  call void @step(i32 1)
  br label %done
second:
  call void @step(i32 2)
  br label %done
done:
  ret void
}

define void @order(i32 %x, i32 %y) {
  %order = call i8 @llvm.scmp.i8.i32(i32 %x, i32 %y)
  switch i8 %order, label %done [ i8 -1, label %less  i8 0, label %equal ]
less:
  call void @step(i32 1)
  br label %done
equal:
  call void @step(i32 2)
  br label %done
done:
  ret void
}

define void @unchecked(i1 %is_none) {
  br i1 %is_none, label %never, label %done
never:
  unreachable
done:
  ret void
}
