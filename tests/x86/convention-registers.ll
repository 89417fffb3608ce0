; Where each convention has its arguments and results. LLVM's code agrees with this.
; RUN: llc -O2 -o -
target triple = "x86_64-unknown-linux-gnu"

declare ghccc void @next(ptr, ptr, ptr, i64, double)
declare win64cc void @microsoft(i32, ...)
declare swiftcc void @method(ptr sret(i64), ptr swiftself, ptr swifterror)
declare tailcc void @more(i64, i64, i64, i64, i64, i64, i64, i64)

define ghccc void @haskell(ptr %base, ptr %sp, ptr %hp, i64 %r1, double %d1) nounwind {
  store i64 %r1, ptr %sp
  store double %d1, ptr %hp
  tail call ghccc void @next(ptr %base, ptr %sp, ptr %hp, i64 %r1, double %d1)
  ret void
}

define void @enters_haskell(ptr %sp) "frame-pointer"="all" {
  call ghccc void @next(ptr null, ptr %sp, ptr null, i64 1, double 0.0)
  ret void
}

define void @by_position(double %x, <4 x i32> %vector) nounwind {
  call win64cc void (i32, ...) @microsoft(i32 1, double %x, <4 x i32> %vector, i32 4, i32 5)
  ret void
}

define win64cc double @preserves(i32 %first, double %second) {
  call void asm sideeffect "", "~{rsi},~{xmm5},~{xmm6}"()
  ret double %second
}

define swiftcc { i64, i64, i64, i64 } @swift(ptr %self, ptr %result, ptr swifterror %error) nounwind {
  call swiftcc void @method(ptr sret(i64) %result, ptr swiftself %self, ptr swifterror %error)
  ret { i64, i64, i64, i64 } { i64 1, i64 2, i64 3, i64 4 }
}

define swifttailcc ptr @asynchronous(ptr swiftasync %context) {
  %slot = call ptr @llvm.swift.async.context.addr()
  %stored = load ptr, ptr %slot
  ret ptr %stored
}

define tailcc void @grows(i64 %value) {
  tail call tailcc void @more(i64 %value, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8)
  ret void
}
