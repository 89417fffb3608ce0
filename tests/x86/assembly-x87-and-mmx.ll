; RUN: run --jit -O0
; RUN: run --jit -O2
; RUN: llc -mattr=+avx -o /dev/null

@format = constant [4 x i8] c"%g\0A\00"
declare i32 @printf(ptr, ...)

; Prints a result, and the tag word too unless the x87 stack is empty.
define void @show(double %value) noinline {
  %state = alloca [14 x i16]
  call void asm sideeffect "fnstenv $0; fldenv $0", "=*m"(ptr elementtype([14 x i16]) %state)
  call i32 (ptr, ...) @printf(ptr @format, double %value)
  %place = getelementptr i16, ptr %state, i64 4
  %tags = load i16, ptr %place
  %is_empty = icmp eq i16 %tags, -1
  br i1 %is_empty, label %done, label %left
left:
  %number = uitofp i16 %tags to double
  call i32 (ptr, ...) @printf(ptr @format, double %number)
  br label %done
done:
  ret void
}

define i32 @main() "target-features"="+mmx" {
  ; 10 - 3, with an input that stays.
  %difference = call double asm "fsub $2, $0", "={st},0,f"(double 10.0, float 3.0)
  call void @show(double %difference)
  ; 6 * 7, pushed on top of two that stay.
  %product = call double asm "fld $1; fmul %st(2), %st", "=&{st},f,f"(double 6.0, x86_fp80 0xK4001E000000000000000)
  call void @show(double %product)
  ; 3 * log2(16), which pops both inputs.
  %logarithm = call double asm "fyl2x", "=t,0,u,~{st(1)}"(double 16.0, double 3.0)
  call void @show(double %logarithm)
  ; One input gives two outputs, of which one is not used.
  %parts = call { double, double } asm "fxtract", "={st},={st(1)},0"(double 40.0)
  %exponent = extractvalue { double, double } %parts, 1
  call void @show(double %exponent)
  %cell = alloca i32
  call void asm sideeffect "fistpl $0", "=*m,{st},~{st}"(ptr elementtype(i32) %cell, double 8.75)
  %rounded = load i32, ptr %cell
  %nine = sitofp i32 %rounded to double
  call void @show(double %nine)

  %sums = call <2 x i32> asm "paddd $2, $0; paddd $3, $0", "=y,0,y,{mm1},~{mm0}"(<2 x i32> <i32 1, i32 2>, i64 u0x1400000000, <2 x i32> <i32 0, i32 300>)
  call void asm sideeffect "emms", ""()
  %high = extractelement <2 x i32> %sums, i32 1
  %sum = sitofp i32 %high to double
  call void @show(double %sum)
  ret i32 0
}
