; PASSES: reassociate
define i32 @orders(i32 %a, i32 %b, i32 %c) {
  %ca = add nsw i32 %c, %a
  %more = add nsw i32 5, %b
  %most = add nsw i32 %more, 7
  %sum = add nsw i32 %ca, %most
  ret i32 %sum
}

define i32 @keeps_what_is_in_order(i32 %a, i32 %b, i32 %c) {
  %ab = mul nsw i32 %a, %b
  %abc = mul nsw i32 %ab, %c
  ret i32 %abc
}

define <2 x i8> @cancels(<2 x i8> %a, <2 x i8> %b, <2 x i8> %c) {
  %inner = sub <2 x i8> %a, %b
  %outer = sub <2 x i8> %inner, %c
  %twice = sub <2 x i8> %outer, %c
  %rest = sub <2 x i8> %twice, %a
  %first = xor <2 x i8> %rest, %a
  %second = xor <2 x i8> %first, %a
  ret <2 x i8> %second
}

define i32 @groups_invariants(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %part = add i32 %i, %b
  %next = add i32 %part, %a
  %again = icmp ult i32 %next, 100
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %next
}

define float @needs_permission(float %a, float %b, float %c) {
  %cb = fadd float %c, %b
  %strict = fadd float %cb, %a
  %double = fmul fast float %strict, 2.0
  %scaled = fmul fast float %double, %a
  %loose = fmul fast float %scaled, 3.0
  ret float %loose
}
