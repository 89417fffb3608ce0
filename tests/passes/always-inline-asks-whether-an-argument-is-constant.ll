; PASSES: default<O2>
; The question is answered for each call, and what the answer rules out is gone.

declare void @must_not_be_called()

define available_externally i32 @scaled(i32 %n) alwaysinline {
entry:
  %known = call i1 @llvm.is.constant.i32(i32 %n)
  br i1 %known, label %test, label %join
test:
  %large = icmp sgt i32 %n, 100
  br label %join
join:
  %bad = phi i1 [ %large, %test ], [ false, %entry ]
  br i1 %bad, label %refuse, label %done
refuse:
  call void @must_not_be_called()
  br label %done
done:
  %factor = select i1 %known, i32 10, i32 1
  %result = mul i32 %n, %factor
  ret i32 %result
}

define i32 @both(i32 %x) {
  %a = call i32 @scaled(i32 4)
  %b = call i32 @scaled(i32 %x)
  %sum = add i32 %a, %b
  ret i32 %sum
}
