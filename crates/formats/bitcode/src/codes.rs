//! The numbers of the format: blocks, records, and how each enumeration of the IR is coded.

use bezoar_ir::{
    AtomicOp, AttributeKind, BinaryOp, CastOp, CodeModel, ComdatSelection, DllStorage, Flags, Linkage, Op, Ordering,
    RecordKind, Sanitizer, ThreadLocalModel, UnnamedAddress, Visibility,
};

pub const MAGIC: &[u8; 4] = b"BC\xc0\xde";
pub const WRAPPER_MAGIC: &[u8; 4] = b"\xde\xc0\x17\x0b";

/// The version of the module block that has relative operands and a string table.
pub const MODULE_VERSION: u64 = 2;

/// What an entry of a block is. Higher ids are records with an abbreviation.
pub mod entry {
    pub const END_BLOCK: u32 = 0;
    pub const ENTER_BLOCK: u32 = 1;
    pub const DEFINE_ABBREVIATION: u32 = 2;
    pub const PLAIN_RECORD: u32 = 3;
    pub const FIRST_ABBREVIATION: u32 = 4;
}

/// The ids of blocks.
pub mod block {
    pub const INFO: u32 = 0;
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTE_LISTS: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const CONSTANTS: u32 = 11;
    pub const FUNCTION: u32 = 12;
    pub const IDENTIFICATION: u32 = 13;
    pub const VALUE_NAMES: u32 = 14;
    pub const METADATA: u32 = 15;
    pub const ATTACHMENTS: u32 = 16;
    pub const TYPES: u32 = 17;
    pub const BUNDLE_TAGS: u32 = 21;
    pub const ATTACHMENT_KINDS: u32 = 22;
    pub const STRING_TABLE: u32 = 23;
    pub const SYNC_SCOPES: u32 = 26;
}

/// Records of the block that gives abbreviations to other blocks.
pub mod info {
    pub const SET_BLOCK: u32 = 1;
}

/// Records that say who wrote a module.
pub mod identification {
    pub const PRODUCER: u32 = 1;
    pub const EPOCH: u32 = 2;
}

/// Records of the module block.
pub mod module {
    pub const VERSION: u32 = 1;
    pub const TRIPLE: u32 = 2;
    pub const DATA_LAYOUT: u32 = 3;
    pub const ASSEMBLY: u32 = 4;
    pub const SECTION_NAME: u32 = 5;
    pub const VARIABLE: u32 = 7;
    pub const FUNCTION: u32 = 8;
    pub const COLLECTOR_NAME: u32 = 11;
    pub const COMDAT: u32 = 12;
    pub const NAMES_OFFSET: u32 = 13;
    pub const ALIAS: u32 = 14;
    pub const SOURCE_FILENAME: u32 = 16;
    pub const HASH: u32 = 17;
    pub const INDIRECT_FUNCTION: u32 = 18;
}

/// The records of attribute lists and groups, and then the forms that an attribute in a group has.
pub mod attribute {
    pub const LIST: u32 = 2;
    pub const GROUP: u32 = 3;
    pub const PLAIN: u32 = 0;
    pub const NUMBER: u32 = 1;
    pub const KEY: u32 = 3;
    pub const KEY_AND_VALUE: u32 = 4;
    pub const MISSING_TYPE: u32 = 5;
    pub const TYPE: u32 = 6;
    pub const RANGE: u32 = 7;
    pub const RANGES: u32 = 8;
}

/// Records of the table of types.
pub mod types {
    pub const COUNT: u32 = 1;
    pub const VOID: u32 = 2;
    pub const FLOAT: u32 = 3;
    pub const DOUBLE: u32 = 4;
    pub const LABEL: u32 = 5;
    pub const OPAQUE_STRUCT: u32 = 6;
    pub const INTEGER: u32 = 7;
    pub const TYPED_POINTER: u32 = 8;
    pub const HALF: u32 = 10;
    pub const ARRAY: u32 = 11;
    pub const VECTOR: u32 = 12;
    pub const X86_FP80: u32 = 13;
    pub const FP128: u32 = 14;
    pub const PPC_FP128: u32 = 15;
    pub const METADATA: u32 = 16;
    pub const X86_MMX: u32 = 17;
    pub const LITERAL_STRUCT: u32 = 18;
    pub const NAME: u32 = 19;
    pub const NAMED_STRUCT: u32 = 20;
    pub const FUNCTION: u32 = 21;
    pub const TOKEN: u32 = 22;
    pub const BFLOAT: u32 = 23;
    pub const X86_AMX: u32 = 24;
    pub const POINTER: u32 = 25;
    pub const TARGET: u32 = 26;
}

/// Records that name the values of a function.
pub mod names {
    pub const VALUE: u32 = 1;
    pub const BLOCK: u32 = 2;
}

/// Records of metadata. Those of specialised nodes are in [`crate::debug_layout`].
pub mod metadata {
    pub const VALUE: u32 = 2;
    pub const TUPLE: u32 = 3;
    pub const NAME: u32 = 4;
    pub const DISTINCT_TUPLE: u32 = 5;
    pub const KIND: u32 = 6;
    pub const NAMED: u32 = 10;
    pub const ATTACHMENT: u32 = 11;
    pub const EXPRESSION: u32 = 29;
    pub const STRINGS: u32 = 35;
    pub const GLOBAL_ATTACHMENT: u32 = 36;
    pub const INDEX_OFFSET: u32 = 38;
    pub const INDEX: u32 = 39;
    pub const ARGUMENT_LIST: u32 = 46;
}

/// Records of constants.
pub mod constant {
    pub const SET_TYPE: u32 = 1;
    pub const ZERO: u32 = 2;
    pub const UNDEF: u32 = 3;
    pub const INTEGER: u32 = 4;
    pub const WIDE_INTEGER: u32 = 5;
    pub const FLOAT: u32 = 6;
    pub const AGGREGATE: u32 = 7;
    pub const STRING: u32 = 8;
    pub const TERMINATED_STRING: u32 = 9;
    pub const BINARY: u32 = 10;
    pub const CAST: u32 = 11;
    pub const OLD_ELEMENT_POINTER: u32 = 12;
    pub const SELECT: u32 = 13;
    pub const EXTRACT_ELEMENT: u32 = 14;
    pub const INSERT_ELEMENT: u32 = 15;
    pub const SHUFFLE: u32 = 16;
    pub const COMPARE: u32 = 17;
    pub const RESIZING_SHUFFLE: u32 = 19;
    pub const OLD_INBOUNDS_ELEMENT_POINTER: u32 = 20;
    pub const BLOCK_ADDRESS: u32 = 21;
    pub const DATA: u32 = 22;
    pub const OLD_RANGED_ELEMENT_POINTER: u32 = 24;
    pub const UNARY: u32 = 25;
    pub const POISON: u32 = 26;
    pub const DSO_LOCAL_EQUIVALENT: u32 = 27;
    pub const OLD_INLINE_ASSEMBLY: u32 = 28;
    pub const NO_CFI: u32 = 29;
    pub const INLINE_ASSEMBLY: u32 = 30;
    pub const RANGED_ELEMENT_POINTER: u32 = 31;
    pub const ELEMENT_POINTER: u32 = 32;
    pub const OLD_SIGNED_POINTER: u32 = 33;
    pub const SIGNED_POINTER: u32 = 34;
}

/// Records of a function block. Those of debug records are in [`DEBUG_RECORDS`].
pub mod function {
    pub const BLOCK_COUNT: u32 = 1;
    pub const BINARY: u32 = 2;
    pub const CAST: u32 = 3;
    pub const EXTRACT_ELEMENT: u32 = 6;
    pub const INSERT_ELEMENT: u32 = 7;
    pub const SHUFFLE: u32 = 8;
    pub const RETURN: u32 = 10;
    pub const BRANCH: u32 = 11;
    pub const SWITCH: u32 = 12;
    pub const INVOKE: u32 = 13;
    pub const UNREACHABLE: u32 = 15;
    pub const PHI: u32 = 16;
    pub const ALLOCA: u32 = 19;
    pub const LOAD: u32 = 20;
    pub const VA_ARG: u32 = 23;
    pub const EXTRACT_VALUE: u32 = 26;
    pub const INSERT_VALUE: u32 = 27;
    pub const COMPARE: u32 = 28;
    pub const SELECT: u32 = 29;
    pub const INDIRECT_BRANCH: u32 = 31;
    pub const SAME_LOCATION: u32 = 33;
    pub const CALL: u32 = 34;
    pub const LOCATION: u32 = 35;
    pub const FENCE: u32 = 36;

    pub const RESUME: u32 = 39;
    pub const ATOMIC_LOAD: u32 = 41;
    pub const ELEMENT_POINTER: u32 = 43;
    pub const STORE: u32 = 44;
    pub const ATOMIC_STORE: u32 = 45;
    pub const COMPARE_EXCHANGE: u32 = 46;
    pub const LANDING_PAD: u32 = 47;
    pub const CLEANUP_RETURN: u32 = 48;
    pub const CATCH_RETURN: u32 = 49;
    pub const CATCH_PAD: u32 = 50;
    pub const CLEANUP_PAD: u32 = 51;
    pub const CATCH_SWITCH: u32 = 52;
    pub const BUNDLE: u32 = 55;
    pub const UNARY: u32 = 56;
    pub const CALL_BRANCH: u32 = 57;
    pub const FREEZE: u32 = 58;
    pub const ATOMIC_UPDATE: u32 = 59;
    pub const BLOCK_ADDRESS_USERS: u32 = 60;
    pub const SIMPLE_DEBUG_VALUE: u32 = 64;
}

/// The bits beside a call's convention, which is shifted left by one. An `invoke` has it unshifted.
pub mod call {
    pub const TAIL: u64 = 1;
    pub const CONVENTION_MASK: u64 = 0x3ff;
    pub const INVOKE_STATES_TYPE: u64 = 1 << 13;
    pub const MUST_TAIL: u64 = 1 << 14;
    pub const STATES_TYPE: u64 = 1 << 15;
    pub const NO_TAIL: u64 = 1 << 16;
    pub const HAS_FLAGS: u64 = 1 << 17;
    /// Stands before an operand of a bundle that is metadata.
    pub const METADATA_OPERAND: u64 = 1 << 31;
}

/// The bits among an `alloca`'s alignment, whose lower five bits come first and whose upper three follow these.
pub mod alloca {
    pub const INALLOCA: u64 = 1 << 5;
    pub const STATES_TYPE: u64 = 1 << 6;
    pub const SWIFT_ERROR: u64 = 1 << 7;
}

/// What an attribute group's index is for a function. A result has 0, and parameters follow.
pub const FUNCTION_ATTRIBUTES: u64 = u32::MAX as u64;

/// Where the `memory` attribute keeps the version of its encoding. Version 0 has no `errnomem`.
pub const MEMORY_VERSION_SHIFT: u32 = 56;

/// What is added to the number of an [`bezoar_ir::IntPredicate`]. A float's predicate is its own number.
pub const FIRST_INT_PREDICATE: u64 = 32;

/// The characters that take six bits.
pub const SIX_BIT_CHARACTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// The code of each value of an enumeration.
pub struct Codes<T: 'static> {
    /// What a message calls the enumeration.
    pub what: &'static str,
    pub entries: &'static [(u8, T)],
}

impl<T: Copy + PartialEq> Codes<T> {
    #[inline]
    pub fn value(&self, code: u64) -> Option<T> {
        self.entries.iter().find(|&&(other, _)| u64::from(other) == code).map(|&(_, value)| value)
    }

    /// # Panics
    /// If the table lacks the value.
    #[inline]
    pub fn code(&self, value: T) -> u64 {
        self.entries.iter().find(|(_, other)| *other == value).expect("every value has a code").0.into()
    }
}

#[rustfmt::skip]
pub const LINKAGES: Codes<Linkage> = {
    use Linkage::*;
    Codes { what: "linkage", entries: &[
        (0, External), (2, Appending), (3, Internal), (7, ExternWeak), (8, Common), (9, Private),
        (12, AvailableExternally), (16, Weak), (17, WeakOdr), (18, LinkOnce), (19, LinkOnceOdr),
        // Older numbers, which Zig writes.
        (1, Weak), (4, LinkOnce), (10, WeakOdr), (11, LinkOnceOdr),
    ]}
};

#[rustfmt::skip]
pub const VISIBILITIES: Codes<Visibility> = {
    use Visibility::*;
    Codes { what: "visibility", entries: &[
        (0, Default), (1, Hidden), (2, Protected),
    ]}
};

#[rustfmt::skip]
pub const DLL_STORAGES: Codes<Option<DllStorage>> = {
    use DllStorage::*;
    Codes { what: "DLL storage class", entries: &[
        (0, None), (1, Some(Import)), (2, Some(Export)),
    ]}
};

#[rustfmt::skip]
pub const THREAD_LOCAL_MODELS: Codes<Option<ThreadLocalModel>> = {
    use ThreadLocalModel::*;
    Codes { what: "thread-local model", entries: &[
        (0, None), (1, Some(GeneralDynamic)), (2, Some(LocalDynamic)), (3, Some(InitialExec)), (4, Some(LocalExec)),
    ]}
};

#[rustfmt::skip]
pub const UNNAMED_ADDRESSES: Codes<Option<UnnamedAddress>> = {
    use UnnamedAddress::*;
    Codes { what: "kind of unnamed address", entries: &[
        (0, None), (1, Some(Global)), (2, Some(Local)),
    ]}
};

#[rustfmt::skip]
pub const CODE_MODELS: Codes<Option<CodeModel>> = {
    use CodeModel::*;
    Codes { what: "code model", entries: &[
        (0, None), (1, Some(Tiny)), (2, Some(Small)), (3, Some(Kernel)), (4, Some(Medium)), (5, Some(Large)),
    ]}
};

/// Each code is a bit of a set.
#[rustfmt::skip]
pub const SANITIZERS: Codes<Sanitizer> = {
    use Sanitizer::*;
    Codes { what: "sanitizer", entries: &[
        (1, NoAddress), (2, NoHardwareAddress), (4, MemoryTag), (8, DynamicInitialiser),
    ]}
};

#[rustfmt::skip]
pub const COMDAT_SELECTIONS: Codes<ComdatSelection> = {
    use ComdatSelection::*;
    Codes { what: "kind of comdat", entries: &[
        (1, Any), (2, ExactMatch), (3, Largest), (4, NoDeduplicate), (5, SameSize),
    ]}
};

#[rustfmt::skip]
pub const CASTS: Codes<CastOp> = {
    use CastOp::*;
    Codes { what: "cast", entries: &[
        (0, Trunc), (1, ZExt), (2, SExt), (3, FpToUi), (4, FpToSi), (5, UiToFp), (6, SiToFp), (7, FpTrunc),
        (8, FpExt), (9, PtrToInt), (10, IntToPtr), (11, BitCast), (12, AddrSpaceCast), (13, PtrToAddr),
    ]}
};

#[rustfmt::skip]
pub const INT_OPERATIONS: Codes<BinaryOp> = {
    use BinaryOp::*;
    Codes { what: "integer operation", entries: &[
        (0, Add), (1, Sub), (2, Mul), (3, UDiv), (4, SDiv), (5, URem), (6, SRem), (7, Shl), (8, LShr), (9, AShr),
        (10, And), (11, Or), (12, Xor),
    ]}
};

#[rustfmt::skip]
pub const FLOAT_OPERATIONS: Codes<BinaryOp> = {
    use BinaryOp::*;
    Codes { what: "floating-point operation", entries: &[
        (0, FAdd), (1, FSub), (2, FMul), (4, FDiv), (6, FRem),
    ]}
};

#[rustfmt::skip]
pub const ATOMIC_OPERATIONS: Codes<AtomicOp> = {
    use AtomicOp::*;
    Codes { what: "atomic operation", entries: &[
        (0, Xchg), (1, Add), (2, Sub), (3, And), (4, Nand), (5, Or), (6, Xor), (7, Max), (8, Min), (9, UMax),
        (10, UMin), (11, FAdd), (12, FSub), (13, FMax), (14, FMin), (15, UIncWrap), (16, UDecWrap), (17, USubCond),
        (18, USubSat), (19, FMaximum), (20, FMinimum),
    ]}
};

#[rustfmt::skip]
pub const ORDERINGS: Codes<Ordering> = {
    use Ordering::*;
    Codes { what: "atomic ordering", entries: &[
        (1, Unordered), (2, Monotonic), (3, Acquire), (4, Release), (5, AcquireRelease),
        (6, SequentiallyConsistent),
    ]}
};

/// Records of a function block.
#[rustfmt::skip]
pub const DEBUG_RECORDS: Codes<RecordKind> = {
    use RecordKind::*;
    Codes { what: "debug record", entries: &[
        (61, Value), (62, Declare), (63, Assign), (65, Label), (66, DeclareValue),
    ]}
};

/// The gaps are attributes that the language has replaced.
#[rustfmt::skip]
pub const ATTRIBUTES: Codes<AttributeKind> = {
    use AttributeKind::*;
    Codes { what: "attribute", entries: &[
        (1, Align), (2, AlwaysInline), (3, ByVal), (4, InlineHint), (5, InReg), (6, MinSize), (7, Naked), (8, Nest),
        (9, NoAlias), (10, NoBuiltin), (12, NoDuplicate), (13, NoImplicitFloat), (14, NoInline), (15, NonLazyBind),
        (16, NoRedZone), (17, NoReturn), (18, NoUnwind), (19, OptSize), (20, ReadNone), (21, ReadOnly),
        (22, Returned), (23, ReturnsTwice), (24, SignExt), (25, AlignStack), (26, StackProtect),
        (27, StackProtectRequired), (28, StackProtectStrong), (29, StructRet), (30, SanitizeAddress),
        (31, SanitizeThread), (32, SanitizeMemory), (33, UwTable), (34, ZeroExt), (35, Builtin), (36, Cold),
        (37, OptNone), (38, InAlloca), (39, NonNull), (40, JumpTable), (41, Dereferenceable),
        (42, DereferenceableOrNull), (43, Convergent), (44, SafeStack), (46, SwiftSelf), (47, SwiftError),
        (48, NoRecurse), (51, AllocSize), (52, WriteOnly), (53, Speculatable), (54, StrictFp),
        (55, SanitizeHwAddress), (56, NoCfCheck), (57, OptForFuzzing), (58, ShadowCallStack),
        (59, SpeculativeLoadHardening), (60, ImmArg), (61, WillReturn), (62, NoFree), (63, NoSync),
        (64, SanitizeMemTag), (65, Preallocated), (66, NoMerge), (67, NullPointerIsValid), (68, NoUndef),
        (69, ByRef), (70, MustProgress), (71, NoCallback), (72, Hot), (73, NoProfile), (74, VScaleRange),
        (75, SwiftAsync), (76, NoSanitizeCoverage), (77, ElementType), (78, DisableSanitizerInstrumentation),
        (79, NoSanitizeBounds), (80, AllocAlign), (81, AllocPtr), (82, AllocKind), (83, PresplitCoroutine),
        (84, FnRetThunkExtern), (85, SkipProfile), (86, Memory), (87, NoFpClass), (88, OptDebug), (89, Writable),
        (90, CoroOnlyDestroyWhenComplete), (91, DeadOnUnwind), (92, Range), (93, SanitizeNumericalStability),
        (94, Initializes), (95, HybridPatchable), (96, SanitizeRealtime), (97, SanitizeRealtimeBlocking),
        (98, CoroElideSafe), (99, NoExt), (100, NoDivergenceSource), (101, SanitizeType), (102, Captures),
        (103, DeadOnReturn), (104, SanitizeAllocToken), (105, NoCreateUndefOrPoison),
    ]}
};

/// The flags of an operation, by the bit that codes each. The first bit for floats is only found in older files.
#[inline]
pub fn flag_bits(op: Op) -> &'static [Flags] {
    const WRAPPING: Flags = Flags::NUW.union(Flags::NSW);
    const INBOUNDS: Flags = Flags::INBOUNDS.union(Flags::NUSW);
    match op.allowed_flags() {
        _ if matches!(op, Op::GetElementPtr { .. }) => &[INBOUNDS, Flags::NUSW, Flags::NUW],
        WRAPPING => &[Flags::NUW, Flags::NSW],
        Flags::EXACT => &[Flags::EXACT],
        Flags::DISJOINT => &[Flags::DISJOINT],
        Flags::NNEG => &[Flags::NNEG],
        Flags::SAMESIGN => &[Flags::SAMESIGN],
        Flags::FAST => &[
            Flags::FAST,
            Flags::NNAN,
            Flags::NINF,
            Flags::NSZ,
            Flags::ARCP,
            Flags::CONTRACT,
            Flags::AFN,
            Flags::REASSOC,
        ],
        _ => &[],
    }
}
