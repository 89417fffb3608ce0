; Addresses, literals and wide constants are made before a loop that calls nothing, and stay in one that does.
; RUN: llc -O2 -relocation-model=pic -o -
target triple = "x86_64-unknown-linux-gnu"

@bytes = dso_local global [64 x i8] zeroinitializer
@counts = external global [256 x i32]

declare void @use(float) nounwind

define void @count() nounwind {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %at = getelementptr i8, ptr @bytes, i64 %i
  %byte = load i8, ptr %at
  store i8 0, ptr %at
  %index = zext i8 %byte to i64
  %counter = getelementptr i32, ptr @counts, i64 %index
  %old = load i32, ptr %counter
  %new = add i32 %old, 1
  store i32 %new, ptr %counter
  %more = icmp ne i64 %next, 64
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The step of the counter that is tested comes last, and sets the flags.
define void @scale(ptr %start, i64 %count) nounwind {
entry:
  br label %loop
loop:
  %left = phi i64 [ %count, %entry ], [ %fewer, %loop ]
  %at = phi ptr [ %start, %entry ], [ %next, %loop ]
  %fewer = add i64 %left, -1
  %next = getelementptr i8, ptr %at, i64 16
  %old = load <4 x float>, ptr %at, align 4
  %half = fmul <4 x float> %old, splat (float 0.5)
  %new = fadd <4 x float> %half, splat (float 0.5)
  store <4 x float> %new, ptr %at, align 4
  %more = icmp ne i64 %fewer, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @calls(ptr %at) nounwind {
entry:
  br label %loop
loop:
  %value = load volatile float, ptr %at
  %half = fmul float %value, 0.5
  call void @use(float %half)
  br label %loop
}
