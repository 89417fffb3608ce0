; A chain of constants on a split vector becomes one. A mask passes through a phi in the lanes that gave it, whatever a
; scalar condition on the way has compared.
; RUN: llc -O2 -o -

target triple = "x86_64-unknown-linux-gnu"

define void @chain(ptr %p) nounwind {
  %v = load <8 x i32>, ptr %p
  %a = xor <8 x i32> %v, splat (i32 1)
  %b = xor <8 x i32> %a, splat (i32 2)
  %c = xor <8 x i32> %b, splat (i32 4)
  %d = xor <8 x i32> %c, splat (i32 8)
  store <8 x i32> %d, ptr %p
  ret void
}

define void @chosen_mask(ptr %p, <16 x i8> %bytes) nounwind {
entry:
  br label %loop
loop:
  %mask = phi <16 x i1> [ zeroinitializer, %entry ], [ %next, %loop ]
  %word = load volatile i64, ptr %p
  %again = icmp eq i64 %word, 3
  %found = icmp eq <16 x i8> %bytes, zeroinitializer
  %next = select i1 %again, <16 x i1> %found, <16 x i1> %mask
  br i1 %again, label %loop, label %exit
exit:
  %lanes = sext <16 x i1> %next to <16 x i8>
  store <16 x i8> %lanes, ptr %p
  ret void
}
