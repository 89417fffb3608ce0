; RUN: llc -O2 -o -
; EXPECT: exit 77

@text = private unnamed_addr constant [3 x i8] c"\01\02\F0"

define void @merged(ptr %p) nounwind noinline {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %p8 = getelementptr i8, ptr %p, i64 8
  %p16 = getelementptr i8, ptr %p, i64 16
  store i16 -2, ptr %p2
  store i8 1, ptr %p
  store i8 2, ptr %p1
  store ptr null, ptr %p16
  store i64 0, ptr %p8
  ret void
}

; A store that may alias, one that overlaps, and a volatile one each keep the others apart.
define void @apart(ptr %p, ptr %q) nounwind noinline {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %p3 = getelementptr i8, ptr %p, i64 3
  store i8 1, ptr %p
  store i8 9, ptr %q
  store i8 2, ptr %p1
  store i16 1027, ptr %p2
  store i8 5, ptr %p2
  store volatile i8 6, ptr %p3
  ret void
}

define void @copied(ptr %p) nounwind noinline {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @text, i64 3, i1 false)
  ret void
}

define i32 @main() nounwind {
  %p = alloca [24 x i8], align 8
  call void @merged(ptr %p)
  %first = load i32, ptr %p
  call void @apart(ptr %p, ptr %p)
  %second = load i32, ptr %p
  call void @copied(ptr %p)
  %third = load i32, ptr %p
  %a = icmp eq i32 %first, u0xFFFE0201
  %b = icmp eq i32 %second, u0x06050209
  %c = icmp eq i32 %third, u0x06F00201
  %ab = and i1 %a, %b
  %all = and i1 %ab, %c
  %status = select i1 %all, i32 77, i32 1
  ret i32 %status
}
