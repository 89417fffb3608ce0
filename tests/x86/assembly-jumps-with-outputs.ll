; RUN: run --jit -O0
; RUN: run --jit -O2

@format = constant [9 x i8] c"%ld %ld\0A\00"
declare i32 @printf(ptr, ...)

; The flag holds on both ways out.
define void @flag(i64 %value) noinline {
  %outputs = callbr { i8, i64 } asm "sub $$1, $1; js ${3:l}", "={@ccnz},=r,1,!i"(i64 %value) to label %join [label %negative]
negative:
  br label %join
join:
  %is_not_zero = extractvalue { i8, i64 } %outputs, 0
  %rest = extractvalue { i8, i64 } %outputs, 1
  %wide = zext i8 %is_not_zero to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %wide, i64 %rest)
  ret void
}

; One output has to be converted on each edge, and another stored.
define void @converted(i64 %jumps) noinline {
entry:
  %cell = alloca i64
  %pair = callbr i128 asm "mov $$7, $1; xor %eax, %eax; lea 8($2), %edx; test $2, $2; jnz ${3:l}; jmp ${4:l}", "=&A,=*&r,r,!i,!i"(ptr elementtype(i64) %cell, i64 %jumps) to label %other [label %join, label %other]
other:
  %tenfold = mul i128 %pair, 10
  br label %join
join:
  %either = phi i128 [ %pair, %entry ], [ %tenfold, %other ]
  %shifted = lshr i128 %either, 64
  %high = trunc i128 %shifted to i64
  %stored = load i64, ptr %cell
  call i32 (ptr, ...) @printf(ptr @format, i64 %stored, i64 %high)
  ret void
}

define i32 @main() {
  call void @flag(i64 0)
  call void @flag(i64 1)
  call void @flag(i64 5)
  call void @converted(i64 0)
  call void @converted(i64 1)
  ret i32 0
}
