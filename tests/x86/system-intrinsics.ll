; EXPECT: exit 63
; PROCESSOR: avx xsave rdtscp rdrand
; Each check adds a bit to the status.

define i32 @main() "target-features"="+avx,+xsave,+rdrnd" {
  %area = alloca [1024 x i8], align 64
  store [1024 x i8] zeroinitializer, ptr %area

  %start = call i64 @llvm.x86.rdtsc()
  call void @llvm.x86.sse2.pause()
  call void @llvm.x86.sse2.lfence()
  %both = call { i64, i32 } @llvm.x86.rdtscp()
  %end = extractvalue { i64, i32 } %both, 0
  %has_passed = icmp ugt i64 %end, %start
  %bit0 = zext i1 %has_passed to i32

  ; The system saves the registers of SSE and AVX.
  %saved = call i64 @llvm.x86.xgetbv(i32 0)
  %narrow = trunc i64 %saved to i32
  %bits12 = and i32 %narrow, 6

  ; The default `mxcsr` masks all exceptions, and is saved at offset 24.
  call void @llvm.x86.xsave64(ptr %area, i32 0, i32 2)
  %place = getelementptr i8, ptr %area, i64 24
  %control = load i32, ptr %place
  %masks = lshr i32 %control, 4
  %bit3 = and i32 %masks, 8

  ; This bit of the flags can be changed, and means only that there is `cpuid`.
  %flags = call i64 @llvm.x86.flags.read.u64()
  %flipped = xor i64 %flags, 2097152
  call void @llvm.x86.flags.write.u64(i64 %flipped)
  %changed = call i64 @llvm.x86.flags.read.u64()
  %difference = xor i64 %flags, %changed
  %shifted = lshr i64 %difference, 17
  %low = trunc i64 %shifted to i32
  %bit4 = and i32 %low, 16

  %kept = load volatile <8 x i32>, ptr %area
  %ones = or <8 x i32> %kept, splat (i32 32)
  call void @llvm.x86.avx.vzeroall()
  store volatile <8 x i32> %ones, ptr %area
  %again = load i32, ptr %place
  %bit5 = and i32 %again, 32

  %random = call { i64, i32 } @llvm.x86.rdrand.64()
  %first = or i32 %bit0, %bits12
  %second = or i32 %bit3, %bit4
  %most = or i32 %first, %second
  %status = or i32 %most, %bit5
  ret i32 %status
}
