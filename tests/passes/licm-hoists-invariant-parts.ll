; EXPECT: exit 0
; PASSES: licm
target triple = "x86_64-unknown-linux-gnu"
@table = global [16 x i32] [i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15]

define i32 @subscripts(ptr %a, i64 %low, i64 %row, i32 %shift) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %k = phi i32 [ 0, %entry ], [ %k.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %from = sub nsw i64 %i, %low
  %cell = add nsw i64 %from, %row
  %index = add nsw i64 %cell, -1
  %p = getelementptr inbounds i32, ptr %a, i64 %index
  %x = load i32, ptr %p
  %narrow = add nsw i32 %k, %shift
  %wide = sext i32 %narrow to i64
  %q = getelementptr inbounds i32, ptr %a, i64 %wide
  %y = load i32, ptr %q
  %product = mul i32 %x, %y
  %total = add i32 %sum, %product
  %next = add nsw i64 %i, 1
  %k.next = add nsw i32 %k, 1
  %more = icmp slt i32 %k.next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %total
}

define i32 @sums(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i32 [ 1, %entry ], [ %all, %loop ]
  %first = sub nsw i32 %a, %i
  %second = sub nsw i32 %first, %b
  %scaled = mul i32 %hash, %second
  %one = xor i32 %scaled, %a
  %two = xor i32 %one, %i
  %all = xor i32 %two, %b
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 2
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %all
}

; Only the product with `reassoc` and the quotient with `arcp` change.
define void @floats(ptr %p, float %a, float %b, i1 %again) {
entry:
  br label %loop
loop:
  %x = load volatile float, ptr %p
  %fast = fmul fast float %x, %a
  %faster = fmul fast float %fast, %b
  %exact = fadd float %faster, %a
  %exacter = fadd float %exact, %b
  %quotient = fdiv arcp float %exacter, %a
  %last = fdiv float %quotient, %b
  store volatile float %last, ptr %p
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; 5 * 2 + 6 * 3 + 7 * 4 is 56, and ((1 * 7 ^ 9 ^ 2) * 6) ^ 9 ^ 1 ^ 2 is 66.
define i32 @main() {
  %start = getelementptr i32, ptr @table, i64 4
  %s = call i32 @subscripts(ptr %start, i64 -1000, i64 -999, i32 -2)
  %t = call i32 @sums(i32 9, i32 2)
  %both = add i32 %s, %t
  %r = sub i32 %both, 122
  ret i32 %r
}
