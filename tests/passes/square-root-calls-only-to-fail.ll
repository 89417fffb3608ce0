; PASSES: partially-inline-libcalls
; EXPECT: exit 36
target triple = "x86_64-unknown-linux-gnu"

define double @fourth_root(double %x) {
  %first = call double @sqrt(double %x)
  %second = call double @sqrt(double %first)
  ret double %second
}

define double @own_root(double %x) {
  %root = call double @sqrt(double %x) nobuiltin
  ret double %root
}

; The root of 81, and `EDOM`.
define i32 @main() {
  %root = call double @fourth_root(double 81.0)
  %whole = fptosi double %root to i32
  %nan = call double @fourth_root(double -1.0)
  %place = call ptr @__errno_location()
  %errno = load i32, ptr %place
  %status = add i32 %whole, %errno
  ret i32 %status
}

declare double @sqrt(double)
declare ptr @__errno_location()
