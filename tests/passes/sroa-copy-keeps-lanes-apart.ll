; A copy that has become a load and a store must not lose the lanes that lie beside a poison one.
; PASSES: function(sroa),cgscc(inline),function(sroa,instcombine)
; EXPECT: exit 7

define internal void @copy(ptr %to, ptr %from) {
  %temporary = alloca [2 x i8]
  call void @llvm.memcpy(ptr %temporary, ptr %from, i64 2, i1 false)
  call void @llvm.memcpy(ptr %to, ptr %temporary, i64 2, i1 false)
  ret void
}

define void @fill(ptr %to) noinline {
  %pair = alloca [2 x i8], align 2
  store <2 x i8> <i8 poison, i8 7>, ptr %pair
  call void @copy(ptr %to, ptr %pair)
  ret void
}

define i32 @main() {
  %pair = alloca [2 x i8]
  call void @fill(ptr %pair)
  %second = getelementptr i8, ptr %pair, i64 1
  %byte = load i8, ptr %second
  %status = zext i8 %byte to i32
  ret i32 %status
}
