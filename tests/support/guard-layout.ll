; RUN: run --jit -O0
; RUN: run --jit -O2
; THUMB: exit 0
; Below the guard lie large arrays, then small ones, then variables whose address is taken, whatever their sizes.

@places = global [4 x ptr] zeroinitializer

define void @note(i32 %index, ptr %place) noinline {
  %cell = getelementptr ptr, ptr @places, i32 %index
  store volatile ptr %place, ptr %cell
  ret void
}

define i1 @is_above_the_next(i32 %index) noinline {
  %cell = getelementptr ptr, ptr @places, i32 %index
  %next = getelementptr ptr, ptr %cell, i32 1
  %upper = load volatile i32, ptr %cell
  %lower = load volatile i32, ptr %next
  %distance = sub i32 %upper, %lower
  %is_above = icmp sgt i32 %distance, 0
  ret i1 %is_above
}

define i32 @main() sspstrong "stack-protector-buffer-size"="16" {
  %record = alloca { i64, i64, i64, i64, i64, i64, i64, i64, i64 }
  %small = alloca { [3 x i32], i64, i64, i64, i64, i64 }
  %large = alloca [16 x i8]
  call void @note(i32 0, ptr %large)
  call void @note(i32 1, ptr %small)
  call void @note(i32 2, ptr %record)
  %first = call i1 @is_above_the_next(i32 0)
  %second = call i1 @is_above_the_next(i32 1)
  %both = and i1 %first, %second
  %status = select i1 %both, i32 0, i32 1
  ret i32 %status
}
