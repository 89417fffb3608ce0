; Every kind of debug node and record, with a value of its own in each field.
source_filename = "debug.c"

@counter = global i32 0, !dbg !10

define void @f(i32 %x, i32 %y) !dbg !40 {
    #dbg_value(i32 %x, !44, !DIExpression(DW_OP_plus_uconst, 3, DW_OP_stack_value), !50)
    #dbg_value(i32 %sum, !44, !DIExpression(), !50)
  %slot = alloca i32, align 4, !dbg !50, !DIAssignID !53
    #dbg_declare(ptr %slot, !45, !DIExpression(), !50)
    #dbg_assign(i32 poison, !44, !DIExpression(DW_OP_LLVM_fragment, 0, 16), !53, ptr %slot, !DIExpression(DW_OP_deref), !50)
    #dbg_value(!DIArgList(i32 %x, i32 7), !44, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_LLVM_convert, 32, DW_ATE_signed), !50)
    #dbg_value(!{}, !44, !DIExpression(), !50)
    #dbg_declare_value(ptr %slot, !45, !DIExpression(), !50)
    #dbg_label(!46, !50)
  %sum = add i32 %x, %y, !dbg !50
  %more = add i32 %sum, %y, !dbg !51
  ret void, !dbg !52
}

!llvm.dbg.cu = !{!0, !1}
!llvm.module.flags = !{!2}
!others = !{!20, !21, !22, !23, !24, !25, !26, !27, !28, !29, !30, !31, !32, !33, !34, !35, !36, !37, !38}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, producer: "p", isOptimized: true, flags: "-f", runtimeVersion: 2, splitDebugFilename: "s.dwo", emissionKind: FullDebug, enums: !{!4}, retainedTypes: !{!5}, globals: !{!10}, imports: !{!12}, macros: !{!13}, dwoId: 18446744073709551615, splitDebugInlining: false, debugInfoForProfiling: true, nameTableKind: GNU, rangesBaseAddress: true, sysroot: "/root", sdk: "kit")
!1 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C, sourceLanguageVersion: 201112, file: !DIFile(filename: "b.c", directory: ""))
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIFile(filename: "debug.c", directory: "/src", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f", source: "int x;")
!4 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "e", file: !3, line: 1, baseType: !5, size: 32, elements: !{!6, !7, !8}, enumKind: DW_APPLE_ENUM_KIND_Closed)
!5 = !DIBasicType(name: "int", size: 32, align: 16, dataSize: 24, encoding: DW_ATE_signed, num_extra_inhabitants: 3, flags: DIFlagBigEndian)
!6 = !DIEnumerator(name: "low", value: -9223372036854775808)
!7 = !DIEnumerator(name: "high", value: 18446744073709551615, isUnsigned: true)
!8 = !DIEnumerator(name: "wide", value: -18446744073709551617)
!10 = !DIGlobalVariableExpression(var: !11, expr: !DIExpression())
!11 = distinct !DIGlobalVariable(name: "counter", linkageName: "_counter", scope: !0, file: !3, line: 2, type: !5, isLocal: true, isDefinition: true, declaration: !21, templateParams: !{!28}, align: 64, annotations: !{})
!12 = !DIImportedEntity(tag: DW_TAG_imported_module, name: "i", scope: !0, entity: !27, file: !3, line: 3, elements: !{})
!13 = !DIMacroFile(line: 4, file: !3, nodes: !{!14})
!14 = !DIMacro(type: DW_MACINFO_define, line: 5, name: "M", value: "1")
!20 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "p", scope: !27, file: !3, line: 6, baseType: !22, size: 64, align: 8, offset: 4294967296, flags: DIFlagArtificial | DIFlagPublic, dwarfAddressSpace: 0, annotations: !{})
!21 = !DIDerivedType(tag: DW_TAG_member, baseType: !5, size: !44, offset: !DIExpression(DW_OP_constu, 1), flags: DIFlagStaticMember, extraData: i32 4)
!22 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "s", scope: !27, file: !3, line: 7, size: 128, align: 32, offset: 8, num_extra_inhabitants: 2, flags: DIFlagNonTrivial, elements: !{!20}, runtimeLang: DW_LANG_Rust, vtableHolder: !22, templateParams: !{!28, !29}, identifier: "_s", annotations: !{}, specification: !4)
!23 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, elements: !{!24, !25}, dataLocation: !DIExpression(DW_OP_constu, 2), associated: !DIExpression(DW_OP_constu, 3), allocated: !DIExpression(DW_OP_constu, 4), rank: 2, bitStride: i64 8)
!24 = !DISubrange(count: -1, lowerBound: 0, stride: !44)
!25 = !DIGenericSubrange(lowerBound: -2, upperBound: !44, stride: 4)
!26 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !20, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true, ptrAuthExtraDiscriminator: 1234, ptrAuthIsaPointer: true, ptrAuthAuthenticatesNullValues: false)
!27 = !DINamespace(name: "n", scope: null, exportSymbols: true)
!28 = !DITemplateTypeParameter(name: "T", type: !5, defaulted: true)
!29 = !DITemplateValueParameter(name: "N", type: !5, defaulted: true, value: i32 3)
!30 = !DIModule(scope: !0, name: "m", configMacros: "-DA", includePath: "/include", apinotes: "notes", file: !3, line: 8, isDecl: true)
!31 = !DIObjCProperty(name: "o", file: !3, line: 9, setter: "set", getter: "get", attributes: 7, type: !5)
!32 = !DIStringType(name: "c", stringLength: !44, stringLengthExpression: !DIExpression(DW_OP_constu, 5), stringLocationExpression: !DIExpression(DW_OP_constu, 6), size: 80, align: 8, encoding: DW_ATE_UTF)
!33 = !DICommonBlock(scope: !40, declaration: !11, name: "b", file: !3, line: 10)
!34 = !DISubrangeType(name: "r", scope: !27, file: !3, line: 11, size: 8, align: 16, flags: DIFlagPublic, baseType: !5, lowerBound: i64 -1, upperBound: i64 5, stride: i64 2, bias: i64 3)
!35 = !DIFixedPointType(name: "q", size: 32, align: 8, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: -1234, denominator: -56789)
!36 = !DIFixedPointType(name: "b", size: 16, encoding: DW_ATE_unsigned_fixed, kind: Binary, factor: -4)
!37 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!5, null, !"x"})
!38 = !DICompositeType(tag: DW_TAG_variant_part, discriminator: !21)
!40 = distinct !DISubprogram(name: "f", linkageName: "_f", scope: !3, file: !3, line: 12, type: !41, scopeLine: 13, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, templateParams: !{!28}, declaration: !42, retainedNodes: !{!44, !46}, thrownTypes: !{!5}, annotations: !{}, targetFuncName: "g", keyInstructions: true)
!41 = !DISubroutineType(flags: DIFlagLValueReference, cc: DW_CC_LLVM_Swift, types: !{null, !5})
!42 = !DISubprogram(name: "f", scope: !22, type: !41, containingType: !22, virtualIndex: 3, thisAdjustment: -8, spFlags: DISPFlagVirtual)
!43 = distinct !DILexicalBlock(scope: !40, file: !3, line: 14, column: 15)
!44 = !DILocalVariable(name: "x", arg: 1, scope: !40, file: !3, line: 16, type: !5, flags: DIFlagArtificial, align: 32, annotations: !{})
!45 = !DILocalVariable(name: "slot", scope: !43, type: !5)
!46 = !DILabel(scope: !40, name: "here", file: !3, line: 17, column: 18, isArtificial: true, coroSuspendIdx: 0)
!47 = !DILexicalBlockFile(scope: !43, file: !3, discriminator: 19)
!50 = !DILocation(line: 20, column: 21, scope: !40)
!51 = !DILocation(line: 22, column: 23, scope: !47, inlinedAt: !54, isImplicitCode: true)
!52 = !DILocation(line: 0, scope: !40, atomGroup: 5, atomRank: 2)
!53 = distinct !DIAssignID()
!54 = distinct !DILocation(line: 24, scope: !43)
