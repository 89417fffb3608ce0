//! The table of intrinsics: grouped by function attributes and memory effects, and then by signature.
//!
//! Brackets after a type hold the attributes of that parameter or result. The two `bezoar.*` entries are our own:
//! they give the upper half of the double-width product, and only the code generator makes them.

use super::pattern::Pattern::*;
use super::pattern::*;
use super::*;

intrinsics! {
    [NoCallback NoFree NoSync NoUnwind Speculatable WillReturn] NONE {
        (Same(0), I1 [ImmArg]) -> AnyInt: Abs "abs", Ctlz "ctlz", Cttz "cttz";
        (Same(0)) -> AnyFloat: Acos "acos", Asin "asin", Atan "atan", Cosh "cosh", Sinh "sinh", Tan "tan", Tanh "tanh";
        (Same(0), Same(0)) -> AnyFloat: Atan2 "atan2";
        (METADATA, METADATA, METADATA, METADATA, METADATA, METADATA) -> VOID: DbgAssign "dbg.assign";
        (METADATA, METADATA, METADATA) -> VOID: DbgDeclare "dbg.declare", DbgValue "dbg.value";
        (METADATA) -> VOID: DbgLabel "dbg.label";
        (AnyVector, I1 [ImmArg]) -> AnyInt: ExperimentalCttzElts "experimental.cttz.elts";
        (AnyInt, I32 [ImmArg], I1 [ImmArg]) -> I32: ExperimentalGetVectorLength "experimental.get.vector.length";
        (AnyVector, Mask(0), Lane) -> Lane:
            ExperimentalVectorExtractLastActive "experimental.vector.extract.last.active";
        (AnyVector, AnyVector, Mask(0)) -> Mask(0): ExperimentalVectorMatch "experimental.vector.match";
        (Same(0), Mask(0), I32) -> AnyVector: ExperimentalVpReverse "experimental.vp.reverse",
            VpBitreverse "vp.bitreverse", VpBswap "vp.bswap", VpCeil "vp.ceil", VpCtpop "vp.ctpop", VpFabs "vp.fabs",
            VpFloor "vp.floor", VpFneg "vp.fneg", VpNearbyint "vp.nearbyint", VpRint "vp.rint", VpRound "vp.round",
            VpRoundeven "vp.roundeven", VpRoundtozero "vp.roundtozero", VpSqrt "vp.sqrt";
        (Same(0), Same(0), I32 [ImmArg], Mask(0), I32, I32) -> AnyVector: ExperimentalVpSplice "experimental.vp.splice";
        (AnyInt, Same(1)) -> AnyVector: GetActiveLaneMask "get.active.lane.mask";
        (AnyVector, AnyVector, I32 [ImmArg], I32 [ImmArg], I32 [ImmArg]) -> AnyVector: MatrixMultiply "matrix.multiply";
        (Same(0), I32 [ImmArg], I32 [ImmArg]) -> AnyVector: MatrixTranspose "matrix.transpose";
        (AnyFloat) -> Repeated(&Same(0), 2): Modf "modf", Sincos "sincos", Sincospi "sincospi";
        (AnyPointer, I1 [ImmArg], I1 [ImmArg], I1 [ImmArg]) -> AnyInt: Objectsize "objectsize";
        (PTR [ReadNone]) -> PTR: PreserveStaticOffset "preserve.static.offset";
        (PTR, METADATA) -> I1: PublicTypeTest "public.type.test", TypeTest "type.test";
        (Same(0), Same(0), I32 [ImmArg]) -> AnyInt: SmulFix "smul.fix", SmulFixSat "smul.fix.sat", UmulFix "umul.fix",
            UmulFixSat "umul.fix.sat";
        (Same(0), Same(0)) -> AnyInt: SshlSat "sshl.sat", UshlSat "ushl.sat";
        (Same(0)) -> AnyPointer: StripInvariantGroup "strip.invariant.group";
        (Same(0) [NonNull]) -> AnyPointer [NonNull]: ThreadlocalAddress "threadlocal.address";
        (AnyVector) -> Repeated(&Part(2), 2): VectorDeinterleave2 "vector.deinterleave2";
        (AnyVector) -> Repeated(&Part(3), 3): VectorDeinterleave3 "vector.deinterleave3";
        (AnyVector) -> Repeated(&Part(4), 4): VectorDeinterleave4 "vector.deinterleave4";
        (AnyVector) -> Repeated(&Part(5), 5): VectorDeinterleave5 "vector.deinterleave5";
        (AnyVector) -> Repeated(&Part(6), 6): VectorDeinterleave6 "vector.deinterleave6";
        (AnyVector) -> Repeated(&Part(7), 7): VectorDeinterleave7 "vector.deinterleave7";
        (AnyVector) -> Repeated(&Part(8), 8): VectorDeinterleave8 "vector.deinterleave8";
        (AnyVector, I64 [ImmArg]) -> AnyVector: VectorExtract "vector.extract";
        (Same(0), AnyVector, I64 [ImmArg]) -> AnyVector: VectorInsert "vector.insert";
        (Part(2), Part(2)) -> AnyVector: VectorInterleave2 "vector.interleave2";
        (Part(3), Part(3), Part(3)) -> AnyVector: VectorInterleave3 "vector.interleave3";
        (Part(4), Part(4), Part(4), Part(4)) -> AnyVector: VectorInterleave4 "vector.interleave4";
        (Part(5), Part(5), Part(5), Part(5), Part(5)) -> AnyVector: VectorInterleave5 "vector.interleave5";
        (Part(6), Part(6), Part(6), Part(6), Part(6), Part(6)) -> AnyVector: VectorInterleave6 "vector.interleave6";
        (Part(7), Part(7), Part(7), Part(7), Part(7), Part(7), Part(7)) -> AnyVector:
            VectorInterleave7 "vector.interleave7";
        (Part(8), Part(8), Part(8), Part(8), Part(8), Part(8), Part(8), Part(8)) -> AnyVector:
            VectorInterleave8 "vector.interleave8";
        (AnyVector, AnyVector) -> Same(0): VectorPartialReduceAdd "vector.partial.reduce.add";
        (AnyVector) -> Lane: VectorReduceAdd "vector.reduce.add", VectorReduceAnd "vector.reduce.and",
            VectorReduceFmax "vector.reduce.fmax", VectorReduceFmaximum "vector.reduce.fmaximum",
            VectorReduceFmin "vector.reduce.fmin", VectorReduceFminimum "vector.reduce.fminimum",
            VectorReduceMul "vector.reduce.mul", VectorReduceOr "vector.reduce.or",
            VectorReduceSmax "vector.reduce.smax", VectorReduceSmin "vector.reduce.smin",
            VectorReduceUmax "vector.reduce.umax", VectorReduceUmin "vector.reduce.umin",
            VectorReduceXor "vector.reduce.xor";
        (Lane, AnyVector) -> Lane: VectorReduceFadd "vector.reduce.fadd", VectorReduceFmul "vector.reduce.fmul";
        (Same(0)) -> AnyVector: VectorReverse "vector.reverse";
        (Same(0), Same(0), I32 [ImmArg]) -> AnyVector: VectorSpliceLeft "vector.splice.left",
            VectorSpliceRight "vector.splice.right";
        (Same(0), I1, Mask(0), I32) -> AnyVector: VpAbs "vp.abs";
        (Same(0), Same(0), Mask(0), I32) -> AnyVector: VpAdd "vp.add", VpAnd "vp.and", VpAshr "vp.ashr",
            VpCopysign "vp.copysign", VpFadd "vp.fadd", VpFdiv "vp.fdiv", VpFmul "vp.fmul", VpFrem "vp.frem",
            VpFsub "vp.fsub", VpLshr "vp.lshr", VpMaximum "vp.maximum", VpMaxnum "vp.maxnum", VpMinimum "vp.minimum",
            VpMinnum "vp.minnum", VpMul "vp.mul", VpOr "vp.or", VpSaddSat "vp.sadd.sat", VpShl "vp.shl",
            VpSmax "vp.smax", VpSmin "vp.smin", VpSsubSat "vp.ssub.sat", VpSub "vp.sub", VpUaddSat "vp.uadd.sat",
            VpUmax "vp.umax", VpUmin "vp.umin", VpUsubSat "vp.usub.sat", VpXor "vp.xor";
        (Same(0), I1 [ImmArg], Mask(0), I32) -> AnyVector: VpCtlz "vp.ctlz", VpCttz "vp.cttz";
        (AnyVector, I1 [ImmArg], Mask(1), I32) -> AnyInt: VpCttzElts "vp.cttz.elts";
        (AnyVector, Same(0), METADATA, Mask(0), I32) -> Mask(0): VpFcmp "vp.fcmp", VpIcmp "vp.icmp";
        (Same(0), Same(0), Same(0), Mask(0), I32) -> AnyVector: VpFma "vp.fma", VpFmuladd "vp.fmuladd",
            VpFshl "vp.fshl", VpFshr "vp.fshr";
        (AnyVector, Mask(0), I32) -> AnyVector: VpFpext "vp.fpext", VpFptosi "vp.fptosi", VpFptoui "vp.fptoui",
            VpFptrunc "vp.fptrunc", VpInttoptr "vp.inttoptr", VpLlrint "vp.llrint", VpLrint "vp.lrint",
            VpPtrtoint "vp.ptrtoint", VpSext "vp.sext", VpSitofp "vp.sitofp", VpTrunc "vp.trunc", VpUitofp "vp.uitofp",
            VpZext "vp.zext";
        (AnyVector, I32 [ImmArg], Mask(0), I32) -> Mask(0): VpIsFpclass "vp.is.fpclass";
        (Mask(0), Same(0), Same(0), I32) -> AnyVector: VpMerge "vp.merge", VpSelect "vp.select";
        (Lane, AnyVector, Mask(0), I32) -> Lane: VpReduceAdd "vp.reduce.add", VpReduceAnd "vp.reduce.and",
            VpReduceFadd "vp.reduce.fadd", VpReduceFmax "vp.reduce.fmax", VpReduceFmaximum "vp.reduce.fmaximum",
            VpReduceFmin "vp.reduce.fmin", VpReduceFminimum "vp.reduce.fminimum", VpReduceFmul "vp.reduce.fmul",
            VpReduceMul "vp.reduce.mul", VpReduceOr "vp.reduce.or", VpReduceSmax "vp.reduce.smax",
            VpReduceSmin "vp.reduce.smin", VpReduceUmax "vp.reduce.umax", VpReduceUmin "vp.reduce.umin",
            VpReduceXor "vp.reduce.xor";
        () -> AnyInt: Vscale "vscale";
    }
    [NoUnwind] ANY {
        (PTR, I32 [ImmArg]) -> VOID: AsanCheckMemaccess "asan.check.memaccess";
        (PTR, PTR) -> VOID: ClearCache "clear_cache", CoroAsyncSizeReplace "coro.async.size.replace", Gcroot "gcroot",
            ObjcArcAnnotationBottomupBbend "objc.arc.annotation.bottomup.bbend",
            ObjcArcAnnotationBottomupBbstart "objc.arc.annotation.bottomup.bbstart",
            ObjcArcAnnotationTopdownBbend "objc.arc.annotation.topdown.bbend",
            ObjcArcAnnotationTopdownBbstart "objc.arc.annotation.topdown.bbstart", ObjcCopyWeak "objc.copyWeak",
            ObjcMoveWeak "objc.moveWeak", ObjcStoreStrong "objc.storeStrong";
        (TOKEN) -> I1: CoroAlloc "coro.alloc";
        (AnyInt, I32) -> TOKEN: CoroAllocaAlloc "coro.alloca.alloc";
        (TOKEN) -> VOID: CoroAllocaFree "coro.alloca.free";
        (TOKEN) -> PTR: CoroAllocaGet "coro.alloca.get";
        (PTR, PTR) -> PTR: CoroAsyncContextAlloc "coro.async.context.alloc", ObjcInitWeak "objc.initWeak",
            ObjcStoreWeak "objc.storeWeak";
        (PTR) -> VOID: CoroAsyncContextDealloc "coro.async.context.dealloc",
            EhSjljFunctioncontext "eh.sjlj.functioncontext", ObjcAutoreleasePoolPop "objc.autoreleasePoolPop",
            ObjcDestroyWeak "objc.destroyWeak", ObjcRelease "objc.release";
        (TOKEN, PTR [WriteOnly]) -> PTR: CoroBegin "coro.begin";
        (TOKEN, PTR [WriteOnly], I32) -> PTR: CoroBeginCustomAbi "coro.begin.custom.abi";
        (PTR, I1, TOKEN) -> VOID: CoroEnd "coro.end";
        (PTR, I1, Variadic) -> VOID: CoroEndAsync "coro.end.async";
        (Variadic) -> TOKEN: CoroEndResults "coro.end.results";
        (I32, I32, I32, PTR) -> TOKEN: CoroIdAsync "coro.id.async";
        (I32, I32, PTR, PTR, PTR, PTR) -> TOKEN: CoroIdRetcon "coro.id.retcon", CoroIdRetconOnce "coro.id.retcon.once";
        (TOKEN, I1) -> I8: CoroSuspend "coro.suspend";
        (Variadic) -> AnyType: CoroSuspendRetcon "coro.suspend.retcon";
        () -> VOID: Debugtrap "debugtrap", EhSjljSetupDispatch "eh.sjlj.setup.dispatch", EhUnwindInit "eh.unwind.init";
        (I32) -> PTR: EhDwarfCfa "eh.dwarf.cfa";
        (I32, PTR) -> VOID: EhReturnI32 "eh.return.i32";
        (I64, PTR) -> VOID: EhReturnI64 "eh.return.i64";
        (PTR) -> I32: EhSjljSetjmp "eh.sjlj.setjmp", ObjcSyncEnter "objc.sync.enter", ObjcSyncExit "objc.sync.exit";
        (PTR, PTR, I32 [ImmArg]) -> VOID: HwasanCheckMemaccess "hwasan.check.memaccess",
            HwasanCheckMemaccessShortgranules "hwasan.check.memaccess.shortgranules";
        (PTR, I32 [ImmArg], I64 [ImmArg]) -> VOID: HwasanCheckMemaccessFixedshadow "hwasan.check.memaccess.fixedshadow",
            HwasanCheckMemaccessShortgranulesFixedshadow "hwasan.check.memaccess.shortgranules.fixedshadow";
        (PTR, I64, I32, I32, PTR) -> VOID: InstrprofCallsite "instrprof.callsite";
        (PTR, I64, I32, I32) -> VOID: InstrprofCover "instrprof.cover", InstrprofIncrement "instrprof.increment",
            InstrprofTimestamp "instrprof.timestamp";
        (PTR, I64, I32, I32, I64) -> VOID: InstrprofIncrementStep "instrprof.increment.step";
        (PTR, I64, I32) -> VOID: InstrprofMcdcParameters "instrprof.mcdc.parameters";
        (PTR, I64, I32, PTR) -> VOID: InstrprofMcdcTvbitmapUpdate "instrprof.mcdc.tvbitmap.update";
        (PTR, I64, I64, I32, I32) -> VOID: InstrprofValueProfile "instrprof.value.profile";
        (PTR [Returned]) -> PTR: ObjcAutorelease "objc.autorelease",
            ObjcAutoreleaseReturnValue "objc.autoreleaseReturnValue", ObjcRetain "objc.retain",
            ObjcRetainThenAutorelease "objc.retain.autorelease", ObjcRetainAutorelease "objc.retainAutorelease",
            ObjcRetainAutoreleaseReturnValue "objc.retainAutoreleaseReturnValue";
        () -> PTR: ObjcAutoreleasePoolPush "objc.autoreleasePoolPush", SwiftAsyncContextAddr "swift.async.context.addr";
        (PTR) -> PTR: ObjcClaimAutoreleasedReturnValue "objc.claimAutoreleasedReturnValue",
            ObjcLoadWeak "objc.loadWeak", ObjcLoadWeakRetained "objc.loadWeakRetained",
            ObjcRetainAutoreleasedReturnValue "objc.retainAutoreleasedReturnValue", ObjcRetainBlock "objc.retainBlock",
            ObjcRetainedObject "objc.retainedObject", ObjcUnretainedObject "objc.unretainedObject",
            ObjcUnretainedPointer "objc.unretainedPointer",
            ObjcUnsafeClaimAutoreleasedReturnValue "objc.unsafeClaimAutoreleasedReturnValue";
        (Variadic) -> VOID: ObjcClangArcUse "objc.clang.arc.use";
        (METADATA) -> AnyInt: ReadVolatileRegister "read_volatile_register";
    }
    [NoCallback NoCreateUndefOrPoison NoFree NoSync NoUnwind Speculatable WillReturn] NONE {
        (Same(0)) -> AnyFloat: ArithmeticFence "arithmetic.fence", Canonicalize "canonicalize", Ceil "ceil", Cos "cos",
            Exp "exp", Exp10 "exp10", Exp2 "exp2", Fabs "fabs", Floor "floor", Log "log", Log10 "log10", Log2 "log2",
            Nearbyint "nearbyint", Rint "rint", Round "round", Roundeven "roundeven", Sin "sin", Sqrt "sqrt",
            Trunc "trunc";
        (Same(0)) -> AnyInt: Bitreverse "bitreverse", Bswap "bswap", Ctpop "ctpop";
        (Same(0), Same(0)) -> AnyInt: Clmul "clmul", SaddSat "sadd.sat", Smax "smax", SmulHigh "bezoar.smul.high",
            UmulHigh "bezoar.umul.high", Smin "smin", SsubSat "ssub.sat", UaddSat "uadd.sat", Umax "umax", Umin "umin",
            UsubSat "usub.sat";
        (Same(0), Same(0)) -> AnyFloat: Copysign "copysign", Maximum "maximum", Maximumnum "maximumnum",
            Maxnum "maxnum", Minimum "minimum", Minimumnum "minimumnum", Minnum "minnum", Pow "pow";
        (Same(0), Same(0), Same(0)) -> AnyFloat: Fma "fma", Fmuladd "fmuladd";
        (AnyFloat) -> AnyInt: FptosiSat "fptosi.sat", FptouiSat "fptoui.sat", Llrint "llrint", Llround "llround",
            Lrint "lrint", Lround "lround";
        (AnyFloat, METADATA) -> AnyFloat: FptruncRound "fptrunc.round";
        (Same(0)) -> Struct(&[AnyFloat, AnyInt]): Frexp "frexp";
        (Same(0), Same(0), Same(0)) -> AnyInt: Fshl "fshl", Fshr "fshr";
        (AnyFloat, I32 [ImmArg]) -> Mask(0): IsFpclass "is.fpclass";
        (Same(0), AnyInt) -> AnyFloat: Ldexp "ldexp", Powi "powi";
        (Same(0), AnyInt) -> AnyType: Ptrmask "ptrmask";
        (Same(0), Same(0)) -> Struct(&[AnyInt, Mask(0)]): SaddWithOverflow "sadd.with.overflow",
            SmulWithOverflow "smul.with.overflow", SsubWithOverflow "ssub.with.overflow",
            UaddWithOverflow "uadd.with.overflow", UmulWithOverflow "umul.with.overflow",
            UsubWithOverflow "usub.with.overflow";
        (AnyInt, Same(1)) -> AnyInt [Range]: Scmp "scmp", Ucmp "ucmp";
    }
    [NoCallback NoFree NoSync NoUnwind StrictFp WillReturn] USES_STATE {
        (Same(0), METADATA, METADATA) -> AnyFloat: ExperimentalConstrainedAcos "experimental.constrained.acos",
            ExperimentalConstrainedAsin "experimental.constrained.asin",
            ExperimentalConstrainedAtan "experimental.constrained.atan",
            ExperimentalConstrainedCos "experimental.constrained.cos",
            ExperimentalConstrainedCosh "experimental.constrained.cosh",
            ExperimentalConstrainedExp "experimental.constrained.exp",
            ExperimentalConstrainedExp2 "experimental.constrained.exp2",
            ExperimentalConstrainedLog "experimental.constrained.log",
            ExperimentalConstrainedLog10 "experimental.constrained.log10",
            ExperimentalConstrainedLog2 "experimental.constrained.log2",
            ExperimentalConstrainedNearbyint "experimental.constrained.nearbyint",
            ExperimentalConstrainedRint "experimental.constrained.rint",
            ExperimentalConstrainedSin "experimental.constrained.sin",
            ExperimentalConstrainedSinh "experimental.constrained.sinh",
            ExperimentalConstrainedSqrt "experimental.constrained.sqrt",
            ExperimentalConstrainedTan "experimental.constrained.tan",
            ExperimentalConstrainedTanh "experimental.constrained.tanh";
        (Same(0), Same(0), METADATA, METADATA) -> AnyFloat:
            ExperimentalConstrainedAtan2 "experimental.constrained.atan2",
            ExperimentalConstrainedFadd "experimental.constrained.fadd",
            ExperimentalConstrainedFdiv "experimental.constrained.fdiv",
            ExperimentalConstrainedFmul "experimental.constrained.fmul",
            ExperimentalConstrainedFrem "experimental.constrained.frem",
            ExperimentalConstrainedFsub "experimental.constrained.fsub",
            ExperimentalConstrainedPow "experimental.constrained.pow";
        (Same(0), METADATA) -> AnyFloat: ExperimentalConstrainedCeil "experimental.constrained.ceil",
            ExperimentalConstrainedFloor "experimental.constrained.floor",
            ExperimentalConstrainedRound "experimental.constrained.round",
            ExperimentalConstrainedRoundeven "experimental.constrained.roundeven",
            ExperimentalConstrainedTrunc "experimental.constrained.trunc";
        (AnyFloat, Same(0), METADATA, METADATA) -> Mask(0): ExperimentalConstrainedFcmp "experimental.constrained.fcmp",
            ExperimentalConstrainedFcmps "experimental.constrained.fcmps";
        (Same(0), Same(0), Same(0), METADATA, METADATA) -> AnyFloat:
            ExperimentalConstrainedFma "experimental.constrained.fma",
            ExperimentalConstrainedFmuladd "experimental.constrained.fmuladd";
        (AnyFloat, METADATA) -> AnyFloat: ExperimentalConstrainedFpext "experimental.constrained.fpext";
        (AnyFloat, METADATA) -> AnyInt: ExperimentalConstrainedFptosi "experimental.constrained.fptosi",
            ExperimentalConstrainedFptoui "experimental.constrained.fptoui",
            ExperimentalConstrainedLlround "experimental.constrained.llround",
            ExperimentalConstrainedLround "experimental.constrained.lround";
        (AnyFloat, METADATA, METADATA) -> AnyFloat: ExperimentalConstrainedFptrunc "experimental.constrained.fptrunc";
        (Same(0), AnyInt, METADATA, METADATA) -> AnyFloat:
            ExperimentalConstrainedLdexp "experimental.constrained.ldexp";
        (AnyFloat, METADATA, METADATA) -> AnyInt: ExperimentalConstrainedLlrint "experimental.constrained.llrint",
            ExperimentalConstrainedLrint "experimental.constrained.lrint";
        (Same(0), Same(0), METADATA) -> AnyFloat: ExperimentalConstrainedMaximum "experimental.constrained.maximum",
            ExperimentalConstrainedMaxnum "experimental.constrained.maxnum",
            ExperimentalConstrainedMinimum "experimental.constrained.minimum",
            ExperimentalConstrainedMinnum "experimental.constrained.minnum";
        (Same(0), I32, METADATA, METADATA) -> AnyFloat: ExperimentalConstrainedPowi "experimental.constrained.powi";
        (AnyInt, METADATA, METADATA) -> AnyFloat: ExperimentalConstrainedSitofp "experimental.constrained.sitofp",
            ExperimentalConstrainedUitofp "experimental.constrained.uitofp";
    }
    [NoCallback NoFree NoSync NoUnwind WillReturn] NONE {
        () -> AnyPointer: Addressofreturnaddress "addressofreturnaddress", Sponentry "sponentry",
            ThreadPointer "thread.pointer";
        (METADATA) -> AnyInt [NoUndef]: AllocTokenId "alloc.token.id";
        (I16) -> AnyFloat: ConvertFromFp16 "convert.from.fp16";
        (AnyFloat) -> I16: ConvertToFp16 "convert.to.fp16";
        () -> VOID: Donothing "donothing";
        (PTR, PTR) -> PTR: EhRecoverfp "eh.recoverfp";
        (Same(0), Same(0)) -> AnyInt: Expect "expect";
        (Same(0), Same(0), DOUBLE [ImmArg]) -> AnyInt: ExpectWithProbability "expect.with.probability";
        (AnyPointer [ReadNone Captures]) -> AnyPointer: ExperimentalGcGetPointerBase "experimental.gc.get.pointer.base";
        (AnyPointer [ReadNone Captures]) -> I64: ExperimentalGcGetPointerOffset "experimental.gc.get.pointer.offset";
        (TOKEN, I32 [ImmArg], I32 [ImmArg]) -> AnyType: ExperimentalGcRelocate "experimental.gc.relocate";
        (TOKEN) -> AnyType: ExperimentalGcResult "experimental.gc.result";
        (Same(0), Mask(0), Same(0)) -> AnyVector: ExperimentalVectorCompress "experimental.vector.compress";
        (I32 [ImmArg]) -> AnyPointer: Frameaddress "frameaddress";
        () -> PTR: Localaddress "localaddress";
        (PTR, PTR, I32 [ImmArg]) -> PTR: Localrecover "localrecover";
        (PTR, PTR, I64 [ImmArg]) -> AnyVector: LoopDependenceRawMask "loop.dependence.raw.mask",
            LoopDependenceWarMask "loop.dependence.war.mask";
        (AnyPointer, I32 [ImmArg], I32 [ImmArg]) -> AnyPointer: PreserveArrayAccessIndex "preserve.array.access.index",
            PreserveStructAccessIndex "preserve.struct.access.index";
        (AnyPointer, I32 [ImmArg]) -> AnyPointer: PreserveUnionAccessIndex "preserve.union.access.index";
        (Same(0), I64, I1 [ImmArg]) -> AnyPointer: ProtectedFieldPtr "protected.field.ptr";
        (I64, I64) -> I64: PtrauthBlend "ptrauth.blend", PtrauthSignGeneric "ptrauth.sign.generic";
        (I64, I32 [ImmArg], I64) -> I64: PtrauthSign "ptrauth.sign";
        (I64, I32 [ImmArg]) -> I64: PtrauthStrip "ptrauth.strip";
        (I32 [ImmArg]) -> PTR: Returnaddress "returnaddress";
        (Same(0), Same(0), I32 [ImmArg]) -> AnyInt: SdivFix "sdiv.fix", SdivFixSat "sdiv.fix.sat", UdivFix "udiv.fix",
            UdivFixSat "udiv.fix.sat";
        (Same(0) [Returned]) -> AnyType: SsaCopy "ssa.copy";
        () -> AnyVector: Stepvector "stepvector";
        (PTR, I32, METADATA) -> Struct(&[PTR, I1]): TypeCheckedLoad "type.checked.load",
            TypeCheckedLoadRelative "type.checked.load.relative";
        (AnyFloat, AnyFloat) -> Same(0): VectorPartialReduceFadd "vector.partial.reduce.fadd";
        (Same(0), Same(0), Mask(0), I32) -> AnyVector: VpSdiv "vp.sdiv", VpSrem "vp.srem", VpUdiv "vp.udiv",
            VpUrem "vp.urem";
    }
    [NoCallback NoFree NoSync NoUnwind WillReturn] USES_STATE {
        (METADATA) -> I1 [NoUndef]: AllowRuntimeCheck "allow.runtime.check";
        () -> I1 [NoUndef]: AllowSanitizeAddress "allow.sanitize.address",
            AllowSanitizeHwaddress "allow.sanitize.hwaddress", AllowSanitizeMemory "allow.sanitize.memory",
            AllowSanitizeThread "allow.sanitize.thread";
        (I8 [ImmArg]) -> I1 [NoUndef]: AllowUbsanCheck "allow.ubsan.check";
        (Same(0), AnyPointer, Same(1), I32) -> AnyInt: Annotation "annotation";
        (METADATA) -> VOID: ExperimentalNoaliasScopeDecl "experimental.noalias.scope.decl";
        (Variadic) -> VOID: FakeUse "fake.use", ObjcClangArcNoopUse "objc.clang.arc.noop.use";
        () -> AnyInt: GetFpenv "get.fpenv", GetFpmode "get.fpmode";
        () -> I32: GetRounding "get.rounding";
        (I64, I64, I32, I64) -> VOID: Pseudoprobe "pseudoprobe";
        (Same(0), AnyPointer, Same(1), I32, Same(1)) -> AnyPointer: PtrAnnotation "ptr.annotation";
        () -> VOID: ResetFpenv "reset.fpenv", ResetFpmode "reset.fpmode", Sideeffect "sideeffect";
        (AnyInt) -> VOID: SetFpenv "set.fpenv", SetFpmode "set.fpmode";
        (I32) -> VOID: SetRounding "set.rounding";
        (AnyPointer, AnyPointer, Same(1), I32, Same(1)) -> VOID: VarAnnotation "var.annotation";
    }
    [NoCallback NoFree NoSync NoUnwind WillReturn] ANY {
        (TOKEN, I32 [ImmArg]) -> PTR: CallPreallocatedArg "call.preallocated.arg";
        (I32 [ImmArg]) -> TOKEN: CallPreallocatedSetup "call.preallocated.setup";
        (TOKEN) -> VOID: CallPreallocatedTeardown "call.preallocated.teardown";
        () -> AnyInt: GetDynamicAreaOffset "get.dynamic.area.offset";
        (Variadic) -> VOID: IcallBranchFunnel "icall.branch.funnel", Localescape "localescape";
        (I32) -> VOID: Pcmarker "pcmarker";
        () -> I64: Readcyclecounter "readcyclecounter", Readsteadycounter "readsteadycounter";
        (METADATA) -> VOID: RelocNone "reloc.none";
        () -> AnyPointer: Stackaddress "stackaddress", Stacksave "stacksave";
        () -> PTR: Stackguard "stackguard";
        (PTR, PTR) -> VOID: Stackprotector "stackprotector";
        (AnyPointer) -> VOID: Stackrestore "stackrestore", VaEnd "va_end", VaStart "va_start";
        (AnyPointer, Same(0)) -> VOID: VaCopy "va_copy";
        (AnyVector, AnyPointers, Mask(0), I32) -> VOID: VpScatter "vp.scatter";
    }
    [NoUnwind] NONE {
        () -> AnyInt: CoroAlign "coro.align", CoroSize "coro.size";
        () -> PTR: CoroFrame "coro.frame", CoroNoop "coro.noop", EhSjljLsda "eh.sjlj.lsda";
        () -> I1: CoroIsInRamp "coro.is_in_ramp";
        (PTR) -> PTR: CoroPrepareAsync "coro.prepare.async", CoroPrepareRetcon "coro.prepare.retcon";
        (PTR [Captures], I32, I1) -> PTR: CoroPromise "coro.promise";
        (TOKEN) -> I32: EhExceptioncode "eh.exceptioncode";
        (TOKEN) -> AnyPointer: EhExceptionpointer "eh.exceptionpointer";
        (I32 [ImmArg]) -> VOID: EhSjljCallsite "eh.sjlj.callsite";
        (AnyPointer) -> I32: EhTypeidFor "eh.typeid.for";
        (I64, I32 [ImmArg], I64) -> I64: PtrauthAuth "ptrauth.auth";
        (I64, I32 [ImmArg], I64, I32 [ImmArg], I64) -> I64: PtrauthResign "ptrauth.resign";
        () -> VOID: SehScopeBegin "seh.scope.begin", SehScopeEnd "seh.scope.end";
    }
    [] ANY {
        (PTR, PTR, PTR) -> I1: CoroAwaitSuspendBool "coro.await.suspend.bool";
        (PTR, PTR, PTR) -> VOID: CoroAwaitSuspendHandle "coro.await.suspend.handle",
            CoroAwaitSuspendVoid "coro.await.suspend.void";
        (PTR) -> VOID: CoroDestroy "coro.destroy", CoroResume "coro.resume";
        (Variadic) -> AnyType: ExperimentalDeoptimize "experimental.deoptimize";
        (I64 [ImmArg], I32 [ImmArg], AnyPointer, I32 [ImmArg], I32 [ImmArg], Variadic) -> TOKEN:
            ExperimentalGcStatepoint "experimental.gc.statepoint";
        (I1, Variadic) -> VOID: ExperimentalGuard "experimental.guard";
        (I64 [ImmArg], I32 [ImmArg], PTR, I32 [ImmArg], Variadic) -> AnyType:
            ExperimentalPatchpoint "experimental.patchpoint";
        (I64 [ImmArg], I32 [ImmArg], PTR, I32 [ImmArg], Variadic) -> VOID:
            ExperimentalPatchpointVoid "experimental.patchpoint.void";
    }
    [NoCallback NoFree NoSync NoUnwind WillReturn] READS_ARGUMENTS {
        (PTR) -> PTR: AdjustTrampoline "adjust.trampoline";
        (I32, PTR [ReadNone], PTR [ReadOnly Captures], PTR) -> TOKEN: CoroId "coro.id";
        (PTR [ReadOnly Captures], I8) -> PTR: CoroSubfnAddr "coro.subfn.addr";
        (AnyPointer [Captures], AnyInt, Mask(0), I32) -> AnyVector:
            ExperimentalVpStridedLoad "experimental.vp.strided.load";
        (PTR, AnyInt) -> PTR: LoadRelative "load.relative";
        (AnyPointer [Captures], Mask(0), Same(0)) -> AnyVector: MaskedLoad "masked.load";
        (PTR [Captures], AnyInt, I1 [ImmArg], I32 [ImmArg], I32 [ImmArg]) -> AnyVector:
            MatrixColumnMajorLoad "matrix.column.major.load";
        (AnyPointer [Captures], Mask(0), I32) -> AnyVector: VpLoad "vp.load";
        (AnyPointer [Captures], Mask(0), I32) -> Struct(&[AnyVector, I32]): VpLoadFf "vp.load.ff";
    }
    [NoCallback NoFree NoSync NoUnwind WillReturn] USES_ARGUMENTS {
        (AnyVector, AnyInt, Mask(0)) -> VOID: ExperimentalVectorHistogramAdd "experimental.vector.histogram.add",
            ExperimentalVectorHistogramUaddSat "experimental.vector.histogram.uadd.sat",
            ExperimentalVectorHistogramUmax "experimental.vector.histogram.umax",
            ExperimentalVectorHistogramUmin "experimental.vector.histogram.umin";
        (PTR [WriteOnly Captures], PTR [ReadNone], PTR [ReadNone]) -> VOID: InitTrampoline "init.trampoline";
        (PTR, I64 [ImmArg], AnyPointer [Captures]) -> VOID: InvariantEnd "invariant.end";
        (I64 [ImmArg], AnyPointer [Captures]) -> PTR: InvariantStart "invariant.start";
        (AnyPointer [Captures]) -> VOID: LifetimeEnd "lifetime.end", LifetimeStart "lifetime.start";
    }
    [NoCallback NoDuplicate NoFree NoSync NoUnwind WillReturn] ANY {
        (AnyInt) -> I1: LoopDecrement "loop.decrement", TestSetLoopIterations "test.set.loop.iterations";
        (Same(0), Same(0)) -> AnyInt: LoopDecrementReg "loop.decrement.reg";
        (AnyInt) -> VOID: SetLoopIterations "set.loop.iterations";
        (Same(0)) -> AnyInt: StartLoopIterations "start.loop.iterations";
        (Same(0)) -> Struct(&[AnyInt, I1]): TestStartLoopIterations "test.start.loop.iterations";
    }
    [NoCallback NoFree NoSync NoUnwind WillReturn] WRITES_ARGUMENTS {
        (AnyVector, AnyPointer [Captures], AnyInt, Mask(0), I32) -> VOID:
            ExperimentalVpStridedStore "experimental.vp.strided.store";
        (AnyVector, PTR [Captures], Mask(0)) -> VOID: MaskedCompressstore "masked.compressstore";
        (AnyVector, AnyPointer [Captures], Mask(0)) -> VOID: MaskedStore "masked.store";
        (AnyVector, PTR [WriteOnly Captures], AnyInt, I1 [ImmArg], I32 [ImmArg], I32 [ImmArg]) -> VOID:
            MatrixColumnMajorStore "matrix.column.major.store";
        (AnyVector, AnyPointer [Captures], Mask(0), I32) -> VOID: VpStore "vp.store";
    }
    [NoMerge NoUnwind] ANY {
        (Same(0)) -> AnyType: CallbrLandingpad "callbr.landingpad";
        () -> PTR: CoroAsyncResume "coro.async.resume";
        (PTR) -> TOKEN: CoroSave "coro.save";
        (I32, PTR, PTR, Variadic) -> AnyType: CoroSuspendAsync "coro.suspend.async";
    }
    [Convergent NoCallback NoFree NoSync NoUnwind WillReturn] NONE {
        () -> TOKEN: ExperimentalConvergenceAnchor "experimental.convergence.anchor",
            ExperimentalConvergenceEntry "experimental.convergence.entry",
            ExperimentalConvergenceLoop "experimental.convergence.loop";
        (AnyType) -> I1: IsConstant "is.constant";
    }
    [NoCallback NoFree NoSync NoUnwind WillReturn] READS {
        (PTR [Captures], Mask(0), Same(0)) -> AnyVector: MaskedExpandload "masked.expandload";
        (AnyPointers, Mask(0), Same(0)) -> AnyVector: MaskedGather "masked.gather";
        (METADATA) -> AnyInt: ReadRegister "read_register";
        (AnyPointers, Mask(0), I32) -> AnyVector: VpGather "vp.gather";
    }
    [NoCallback NoFree NoUnwind WillReturn] WRITES_ARGUMENTS {
        (AnyPointer [WriteOnly Captures], AnyType, AnyInt, I1 [ImmArg]) -> VOID:
            ExperimentalMemsetPattern "experimental.memset.pattern";
        (AnyPointer [WriteOnly Captures], I8, AnyInt, I1 [ImmArg]) -> VOID: Memset "memset",
            MemsetInline "memset.inline";
    }
    [NoCallback NoFree NoUnwind WillReturn] USES_ARGUMENTS {
        (AnyPointer [NoAlias WriteOnly Captures], AnyPointer [NoAlias ReadOnly Captures], AnyInt, I1 [ImmArg]) -> VOID:
            Memcpy "memcpy", MemcpyInline "memcpy.inline";
        (AnyPointer [WriteOnly Captures], AnyPointer [ReadOnly Captures], AnyInt, I1 [ImmArg]) -> VOID:
            Memmove "memmove";
    }
    [NoUnwind] USES_ARGUMENTS {
        (PTR [ReadOnly Captures]) -> I1: CoroDone "coro.done";
        (PTR, PTR [Captures], PTR [Captures]) -> VOID: Gcwrite "gcwrite";
    }
    [NoUnwind] READS_ARGUMENTS {
        (TOKEN, PTR [ReadOnly Captures]) -> PTR: CoroFree "coro.free";
        (PTR, PTR) -> PTR: Gcread "gcread";
    }
    [NoCallback NoFree NoSync NoUnwind Speculatable WillReturn] USES_STATE {
        () -> I1 [NoUndef]: ExperimentalWidenableCondition "experimental.widenable.condition";
        (Same(0)) -> AnyPointer: LaunderInvariantGroup "launder.invariant.group";
    }
    [NoSync NoUnwind WillReturn] USES_ARGUMENTS {
        (AnyPointer [WriteOnly Captures], AnyPointer [ReadOnly Captures], AnyInt, I32 [ImmArg]) -> VOID:
            MemcpyElementUnorderedAtomic "memcpy.element.unordered.atomic",
            MemmoveElementUnorderedAtomic "memmove.element.unordered.atomic";
    }
    [NoUnwind WillReturn] WRITES {
        () -> VOID: SehTryBegin "seh.try.begin", SehTryEnd "seh.try.end";
    }
    [Cold NoReturn NoUnwind] WRITES_STATE {
        () -> VOID: Trap "trap";
        (I8 [ImmArg]) -> VOID: Ubsantrap "ubsantrap";
    }
    [NoUnwind] WRITES {
        (PTR [ReadOnly Captures], I64) -> VOID: XrayCustomevent "xray.customevent";
        (I64, PTR [ReadOnly Captures], I64) -> VOID: XrayTypedevent "xray.typedevent";
    }
    [NoCallback NoFree NoSync NoUnwind WillReturn] WRITES_STATE {
        (I1 [NoUndef]) -> VOID: Assume "assume";
    }
    [NoCallback NoDuplicate NoFree NoSync NoUnwind WillReturn] USES_STATE {
        (METADATA) -> VOID: CodeviewAnnotation "codeview.annotation";
    }
    [NoReturn NoUnwind] ANY {
        (PTR) -> VOID: EhSjljLongjmp "eh.sjlj.longjmp";
    }
    [NoCallback NoFree NoSync WillReturn] ANY {
        (I64 [ImmArg], I32 [ImmArg], Variadic) -> VOID: ExperimentalStackmap "experimental.stackmap";
    }
    [NoCallback NoFree NoSync NoUnwind WillReturn] WRITES {
        (AnyVector, AnyPointers, Mask(0)) -> VOID: MaskedScatter "masked.scatter";
    }
    [NoSync NoUnwind WillReturn] WRITES_ARGUMENTS {
        (AnyPointer [WriteOnly Captures], I8, AnyInt, I32 [ImmArg]) -> VOID:
            MemsetElementUnorderedAtomic "memset.element.unordered.atomic";
    }
    [NoCallback NoFree NoSync NoUnwind WillReturn] USES_ARGUMENTS_AND_STATE {
        (AnyPointer [ReadOnly Captures], I32 [ImmArg], I32 [ImmArg], I32 [ImmArg]) -> VOID: Prefetch "prefetch";
    }
    [NoCallback NoUnwind] ANY {
        (METADATA, AnyInt) -> VOID: WriteRegister "write_register";
    }
}
