; PASSES: gvn
target datalayout = "e-i64:64"

define i8 @byte_of_a_word(ptr %p, i64 %x) {
  store i64 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 3
  %r = load i8, ptr %q
  ret i8 %r
}

define float @lane_of_a_vector(ptr %p, <4 x float> %x) {
  %start = getelementptr i8, ptr %p, i64 56
  store <4 x float> %x, ptr %start
  %q = getelementptr i8, ptr %p, i64 68
  %r = load float, ptr %q
  ret float %r
}

define i16 @part_of_a_member(ptr %p, { ptr, [3 x i32] } %x) {
  store { ptr, [3 x i32] } %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 14
  %r = load i16, ptr %q
  ret i16 %r
}

define i32 @constant_fill(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 32, i1 false)
  %q = getelementptr i8, ptr %p, i64 5
  %r = load i32, ptr %q
  ret i32 %r
}

define float @variable_fill(ptr %p, i8 %byte) {
  call void @llvm.memset.p0.i64(ptr %p, i8 %byte, i64 32, i1 false)
  %r = load float, ptr %p
  ret float %r
}

define i32 @copied_element(ptr %p, ptr %q) {
  %x = load i32, ptr %p, align 4
  store i32 %x, ptr %q, align 4
  %again = load i32, ptr %p, align 4
  ret i32 %again
}

; The loads of the other functions stay.
define i32 @copied_to_an_odd_address(ptr %p, ptr %q) {
  %x = load i32, ptr %p, align 4
  store i32 %x, ptr %q, align 2
  %again = load i32, ptr %p, align 4
  ret i32 %again
}

define i32 @past_the_end(ptr %p, i64 %x) {
  store i64 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 6
  %r = load i32, ptr %q
  ret i32 %r
}

define i8 @padding(ptr %p, { i8, i32 } %x) {
  store { i8, i32 } %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 2
  %r = load i8, ptr %q
  ret i8 %r
}
