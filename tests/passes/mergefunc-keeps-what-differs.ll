; Nothing here may be merged.
; PASSES: mergefunc

$shared = comdat any

@llvm.used = appending global [1 x ptr] [ptr @used], section "llvm.metadata"
@addresses = global [2 x ptr] [ptr @compared1, ptr @compared2]

define internal i8 @plain(i8 %x) unnamed_addr { ret i8 %x }
define internal i8 @compared1(i8 %x) { ret i8 %x }
define internal i8 @compared2(i8 %x) { ret i8 %x }
define i8 @compared_elsewhere(i8 %x) local_unnamed_addr { ret i8 %x }
define weak i8 @replaceable(i8 %x) unnamed_addr { ret i8 %x }
define linkonce_odr i8 @shared(i8 %x) unnamed_addr comdat { ret i8 %x }
define internal i8 @used(i8 %x) unnamed_addr { ret i8 %x }
define internal i8 @placed(i8 %x) unnamed_addr section ".text.own" { ret i8 %x }
define internal signext i8 @extended(i8 %x) unnamed_addr { ret i8 %x }
define internal coldcc i8 @other_convention(i8 %x) unnamed_addr { ret i8 %x }
define internal i8 @other_features(i8 %x) unnamed_addr "target-features"="+avx" { ret i8 %x }

define internal ptr @step4(ptr %p, i64 %i) unnamed_addr {
  %q = getelementptr i32, ptr %p, i64 %i
  ret ptr %q
}

define internal ptr @step8(ptr %p, i64 %i) unnamed_addr {
  %q = getelementptr i64, ptr %p, i64 %i
  ret ptr %q
}

define internal i8 @calls_one(i8 %x) unnamed_addr {
  %y = call i8 @plain(i8 %x)
  ret i8 %y
}

define internal i8 @calls_another(i8 %x) unnamed_addr {
  %y = call i8 @replaceable(i8 %x)
  ret i8 %y
}

define internal i8 @reads(ptr %p) unnamed_addr {
  %x = load i8, ptr %p
  ret i8 %x
}

define internal i8 @reads_volatile(ptr %p) unnamed_addr {
  %x = load volatile i8, ptr %p
  ret i8 %x
}
