; RUN: llc -O2 -mattr=+sse4.1 -o -

declare void @drop(ptr)

define void @release(ptr %count) nounwind {
  %old = atomicrmw sub ptr %count, i64 1 release
  %was_last = icmp eq i64 %old, 1
  br i1 %was_last, label %last, label %done
last:
  tail call void @drop(ptr %count)
  br label %done
done:
  ret void
}

define i64 @clear_bit(i64 %bits, i64 %index) nounwind {
  %bit = shl i64 1, %index
  %mask = xor i64 %bit, -1
  %rest = and i64 %bits, %mask
  ret i64 %rest
}

define zeroext i1 @all_zero(<16 x i8> %bytes) nounwind {
  %zeros = icmp eq <16 x i8> %bytes, zeroinitializer
  %mask = bitcast <16 x i1> %zeros to i16
  %all = icmp eq i16 %mask, -1
  ret i1 %all
}

; The mask has cleared the upper bits.
define i32 @masked(i8 %byte) nounwind {
  %low = and i8 %byte, 63
  %wide = zext i8 %low to i32
  ret i32 %wide
}

; Nothing is passed for `undef`, so the extension has to clear them.
define i32 @undefined(ptr %p, i1 zeroext %is_set) nounwind {
entry:
  br i1 %is_set, label %load, label %done
load:
  %loaded = load i8, ptr %p
  br label %done
done:
  %byte = phi i8 [ undef, %entry ], [ %loaded, %load ]
  %wide = zext i8 %byte to i32
  ret i32 %wide
}
