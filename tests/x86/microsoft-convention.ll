; RUN: llc -O2 -verify-machineinstrs -o /dev/null
; GCC's code in `microsoft-convention.c` calls each of these. Most call it back, with their arguments reversed.

%triple = type [3 x i64]

declare win64cc double @take_numbers(float, i64, double, i8, float, i32)
declare win64cc void @take_structs(ptr sret(%triple), ptr byval(%triple), i64, <4 x float>, ptr byval(%triple))
declare win64cc double @take_list(i32, ...)
declare void @clobber()

define win64cc double @numbers(i32 %a, float %b, i8 %c, double %d, i64 %e, float %f) {
  %result = call win64cc double @take_numbers(float %f, i64 %e, double %d, i8 %c, float %b, i32 %a)
  ret double %result
}

; The last struct finds no register.
define win64cc void @structs(ptr sret(%triple) %result, ptr byval(%triple) %a, <4 x float> %b, i64 %c, ptr byval(%triple) %d) {
  call win64cc void @take_structs(ptr sret(%triple) %result, ptr byval(%triple) %d, i64 %c, <4 x float> %b, ptr byval(%triple) %a)
  ; The callee has overwritten its copy, and not ours.
  %last = load i64, ptr %a
  %place = getelementptr i64, ptr %result, i64 2
  store i64 %last, ptr %place
  ret void
}

define win64cc double @list(i32 %count, ...) {
  %list = alloca ptr
  call void @llvm.va_start(ptr %list)
  %a = va_arg ptr %list, double
  %b = va_arg ptr %list, double
  %c = va_arg ptr %list, double
  %d = va_arg ptr %list, double
  call void @llvm.va_end(ptr %list)
  %result = call win64cc double (i32, ...) @take_list(i32 %count, double %d, double %c, double %b, double %a)
  ret double %result
}

; System V's callee changes registers that our caller counts on.
define win64cc void @preserve() {
  call void @clobber()
  ret void
}
