; PASSES: adce

declare i1 @more()

define void @spin() {
entry:
  br label %loop
loop:
  %unused = phi i32 [ 1, %entry ], [ %tripled, %loop ]
  %tripled = mul i32 %unused, 3
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}
