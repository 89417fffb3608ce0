; PASSES: lower-target-intrinsics
; A relocation names a type without its qualifiers. What its path cannot say is added beside it: an index before the
; base, which is relocated too, and the distance from the loader's unit for a bit-field to the one that the code loads.
target triple = "bpfel"

%task = type { i32, i16 }

define ptr @through_qualifiers(ptr %task) {
  %field = call ptr @llvm.preserve.struct.access.index(ptr elementtype(%task) %task, i32 0, i32 0), !llvm.preserve.access.index !0
  ret ptr %field
}

define ptr @bit_field_of_an_earlier_element(ptr %tasks) {
  %task = call ptr @llvm.preserve.array.access.index(ptr elementtype(%task) %tasks, i32 0, i32 -1), !llvm.preserve.access.index !8
  %field = call ptr @llvm.preserve.struct.access.index(ptr elementtype(%task) %task, i32 1, i32 1), !llvm.preserve.access.index !0
  ret ptr %field
}

define i32 @size_of_type() {
  %size = call i32 @llvm.bpf.preserve.type.info(i32 0, i64 1), !llvm.preserve.access.index !0
  ret i32 %size
}

declare i32 @llvm.bpf.preserve.type.info(i32, i64)

!0 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !1)
!1 = !DIDerivedType(tag: DW_TAG_volatile_type, baseType: !2)
!2 = !DIDerivedType(tag: DW_TAG_typedef, name: "task_t", baseType: !3)
!3 = !DICompositeType(tag: DW_TAG_structure_type, name: "task", size: 64, elements: !{!4, !5})
!4 = !DIDerivedType(tag: DW_TAG_member, name: "pid", baseType: !6, size: 32)
!5 = !DIDerivedType(tag: DW_TAG_member, name: "state", baseType: !7, size: 2, offset: 41, flags: DIFlagBitField, extraData: i64 32)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!8 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !0, size: 64)
