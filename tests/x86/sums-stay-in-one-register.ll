; A sum that is only added to and reduced is kept in one register. One whose lanes are looked at is not.
; EXPECT: exit 0
; RUN: llc -O2 -mcpu=x86-64-v3 -o -

@left = global <32 x i16> <i16 -32768, i16 -32768, i16 32767, i16 -1, i16 0, i16 255, i16 -256, i16 128, i16 -32768, i16 -32768, i16 32767, i16 -1, i16 0, i16 255, i16 -256, i16 128, i16 -32768, i16 1, i16 77, i16 -129, i16 32767, i16 32767, i16 -32767, i16 3, i16 -32768, i16 1, i16 77, i16 -129, i16 32767, i16 32767, i16 -32767, i16 3>
@right = global <32 x i16> <i16 -32768, i16 -32768, i16 32767, i16 255, i16 -1, i16 255, i16 9, i16 -128, i16 -32768, i16 -32768, i16 32767, i16 255, i16 -1, i16 255, i16 9, i16 -128, i16 32767, i16 1, i16 -5, i16 -129, i16 32767, i16 0, i16 -1, i16 3, i16 32767, i16 1, i16 -5, i16 -129, i16 32767, i16 0, i16 -1, i16 3>

define i32 @dot_product(ptr %a, ptr %b, i32 %start) nounwind {
entry:
  %first = insertelement <16 x i32> zeroinitializer, i32 %start, i32 0
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <16 x i32> [ %first, %entry ], [ %more, %loop ]
  %p = getelementptr i8, ptr %a, i64 %i
  %q = getelementptr i8, ptr %b, i64 %i
  %x = load <16 x i16>, ptr %p, align 2
  %y = load <16 x i16>, ptr %q, align 2
  %wide.x = sext <16 x i16> %x to <16 x i32>
  %wide.y = sext <16 x i16> %y to <16 x i32>
  %product = mul nsw <16 x i32> %wide.x, %wide.y
  %more = add <16 x i32> %product, %sum
  %next = add i64 %i, 32
  %done = icmp eq i64 %next, 64
  br i1 %done, label %exit, label %loop
exit:
  %total = call i32 @llvm.vector.reduce.add(<16 x i32> %more)
  ret i32 %total
}

; The number of equal bytes, negated if any word is zero. The mask passes through its phi as it was compared.
define i64 @matches(ptr %a, ptr %b) nounwind {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %count = phi <16 x i64> [ zeroinitializer, %entry ], [ %more, %loop ]
  %seen = phi <8 x i1> [ zeroinitializer, %entry ], [ %any, %loop ]
  %p = getelementptr i8, ptr %a, i64 %i
  %q = getelementptr i8, ptr %b, i64 %i
  %x = load <16 x i8>, ptr %p, align 1
  %y = load <16 x i8>, ptr %q, align 1
  %same = icmp eq <16 x i8> %x, %y
  %ones = zext <16 x i1> %same to <16 x i64>
  %more = add <16 x i64> %count, %ones
  %words = bitcast <16 x i8> %x to <8 x i16>
  %wide = zext <8 x i16> %words to <8 x i32>
  %zero = icmp eq <8 x i32> %wide, zeroinitializer
  %any = or <8 x i1> %seen, %zero
  %next = add i64 %i, 16
  %done = icmp eq i64 %next, 64
  br i1 %done, label %exit, label %loop
exit:
  %total = call i64 @llvm.vector.reduce.add(<16 x i64> %more)
  %found = call i1 @llvm.vector.reduce.or(<8 x i1> %any)
  %negated = sub i64 0, %total
  %result = select i1 %found, i64 %negated, i64 %total
  ret i64 %result
}

define i32 @lane_is_used(ptr %a, ptr %b) nounwind {
  %x = load <8 x i16>, ptr %a, align 2
  %y = load <8 x i16>, ptr %b, align 2
  %wide.x = sext <8 x i16> %x to <8 x i32>
  %wide.y = sext <8 x i16> %y to <8 x i32>
  %sum = add <8 x i32> %wide.x, %wide.y
  %total = call i32 @llvm.vector.reduce.add(<8 x i32> %sum)
  %lane = extractelement <8 x i32> %sum, i32 5
  %result = sub i32 %total, %lane
  ret i32 %result
}

define i32 @main() nounwind {
  %dot = call i32 @dot_product(ptr @left, ptr @right, i32 7)
  %matches = call i64 @matches(ptr @left, ptr @right)
  %used = call i32 @lane_is_used(ptr @left, ptr @right)
  %narrow = trunc i64 %matches to i32
  %first = xor i32 %dot, 2147477281
  %second = xor i32 %narrow, -36
  %third = xor i32 %used, -65532
  %either = or i32 %first, %second
  %any = or i32 %either, %third
  %wrong = icmp ne i32 %any, 0
  %status = zext i1 %wrong to i32
  ret i32 %status
}
