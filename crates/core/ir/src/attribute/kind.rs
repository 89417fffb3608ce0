//! The table of attributes that the language defines.

#[cfg(doc)]
use super::MemoryEffects;

bitflags::bitflags! {
    /// Where an attribute may stand.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct AttributePlaces: u8 {
        const FUNCTION = 1;
        const PARAMETER = 2;
        const RESULT = 4;
    }
}

macro_rules! attributes {
    ($($(#[$meta:meta])* $variant:ident = $word:literal on $($place:ident)|+,)*) => {
        keywords! {
            /// In the order of printing: plain attributes, then those with a type, a number and a range.
            pub enum AttributeKind { $($(#[$meta])* $variant = $word,)* }
        }

        impl AttributeKind {
            pub fn places(self) -> AttributePlaces {
                match self { $(Self::$variant => $(AttributePlaces::$place)|+,)* }
            }
        }
    };
}

attributes! {
    AllocAlign = "allocalign" on PARAMETER,
    AllocPtr = "allocptr" on PARAMETER,
    AlwaysInline = "alwaysinline" on FUNCTION,
    Builtin = "builtin" on FUNCTION,
    Cold = "cold" on FUNCTION,
    Convergent = "convergent" on FUNCTION,
    CoroOnlyDestroyWhenComplete = "coro_only_destroy_when_complete" on FUNCTION,
    CoroElideSafe = "coro_elide_safe" on FUNCTION,
    DeadOnReturn = "dead_on_return" on PARAMETER,
    DeadOnUnwind = "dead_on_unwind" on PARAMETER,
    DisableSanitizerInstrumentation = "disable_sanitizer_instrumentation" on FUNCTION,
    FnRetThunkExtern = "fn_ret_thunk_extern" on FUNCTION,
    Hot = "hot" on FUNCTION,
    HybridPatchable = "hybrid_patchable" on FUNCTION,
    ImmArg = "immarg" on PARAMETER,
    InReg = "inreg" on PARAMETER | RESULT,
    InlineHint = "inlinehint" on FUNCTION,
    JumpTable = "jumptable" on FUNCTION,
    MinSize = "minsize" on FUNCTION,
    MustProgress = "mustprogress" on FUNCTION,
    Naked = "naked" on FUNCTION,
    Nest = "nest" on PARAMETER,
    NoAlias = "noalias" on PARAMETER | RESULT,
    NoBuiltin = "nobuiltin" on FUNCTION,
    NoCallback = "nocallback" on FUNCTION,
    NoCfCheck = "nocf_check" on FUNCTION,
    NoCreateUndefOrPoison = "nocreateundeforpoison" on FUNCTION,
    NoDivergenceSource = "nodivergencesource" on FUNCTION,
    NoDuplicate = "noduplicate" on FUNCTION,
    NoExt = "noext" on PARAMETER | RESULT,
    NoFree = "nofree" on FUNCTION | PARAMETER,
    NoImplicitFloat = "noimplicitfloat" on FUNCTION,
    NoInline = "noinline" on FUNCTION,
    NoMerge = "nomerge" on FUNCTION,
    NoProfile = "noprofile" on FUNCTION,
    NoRecurse = "norecurse" on FUNCTION,
    NoRedZone = "noredzone" on FUNCTION,
    NoReturn = "noreturn" on FUNCTION,
    NoSanitizeBounds = "nosanitize_bounds" on FUNCTION,
    NoSanitizeCoverage = "nosanitize_coverage" on FUNCTION,
    NoSync = "nosync" on FUNCTION,
    NoUndef = "noundef" on PARAMETER | RESULT,
    NoUnwind = "nounwind" on FUNCTION,
    NonLazyBind = "nonlazybind" on FUNCTION,
    NonNull = "nonnull" on PARAMETER | RESULT,
    NullPointerIsValid = "null_pointer_is_valid" on FUNCTION,
    OptForFuzzing = "optforfuzzing" on FUNCTION,
    OptDebug = "optdebug" on FUNCTION,
    OptSize = "optsize" on FUNCTION,
    OptNone = "optnone" on FUNCTION,
    PresplitCoroutine = "presplitcoroutine" on FUNCTION,
    ReadNone = "readnone" on PARAMETER,
    ReadOnly = "readonly" on PARAMETER,
    Returned = "returned" on PARAMETER,
    ReturnsTwice = "returns_twice" on FUNCTION,
    SignExt = "signext" on PARAMETER | RESULT,
    SafeStack = "safestack" on FUNCTION,
    SanitizeAddress = "sanitize_address" on FUNCTION,
    SanitizeAllocToken = "sanitize_alloc_token" on FUNCTION,
    SanitizeHwAddress = "sanitize_hwaddress" on FUNCTION,
    SanitizeMemTag = "sanitize_memtag" on FUNCTION,
    SanitizeMemory = "sanitize_memory" on FUNCTION,
    SanitizeNumericalStability = "sanitize_numerical_stability" on FUNCTION,
    SanitizeRealtime = "sanitize_realtime" on FUNCTION,
    SanitizeRealtimeBlocking = "sanitize_realtime_blocking" on FUNCTION,
    SanitizeThread = "sanitize_thread" on FUNCTION,
    SanitizeType = "sanitize_type" on FUNCTION,
    ShadowCallStack = "shadowcallstack" on FUNCTION,
    SkipProfile = "skipprofile" on FUNCTION,
    Speculatable = "speculatable" on FUNCTION,
    SpeculativeLoadHardening = "speculative_load_hardening" on FUNCTION,
    StackProtect = "ssp" on FUNCTION,
    StackProtectRequired = "sspreq" on FUNCTION,
    StackProtectStrong = "sspstrong" on FUNCTION,
    StrictFp = "strictfp" on FUNCTION,
    SwiftAsync = "swiftasync" on PARAMETER,
    SwiftError = "swifterror" on PARAMETER,
    SwiftSelf = "swiftself" on PARAMETER,
    WillReturn = "willreturn" on FUNCTION,
    Writable = "writable" on PARAMETER,
    WriteOnly = "writeonly" on PARAMETER,
    ZeroExt = "zeroext" on PARAMETER | RESULT,
    ByRef = "byref" on PARAMETER,
    ByVal = "byval" on PARAMETER,
    ElementType = "elementtype" on PARAMETER,
    InAlloca = "inalloca" on PARAMETER,
    Preallocated = "preallocated" on FUNCTION | PARAMETER,
    StructRet = "sret" on PARAMETER,
    /// In bytes.
    Align = "align" on PARAMETER | RESULT,
    /// Bits: alloc 1, realloc 2, free 4, uninitialized 8, zeroed 16, aligned 32.
    AllocKind = "allockind" on FUNCTION,
    /// The size parameter's index in the high half; the count's, or all ones, in the low half.
    AllocSize = "allocsize" on FUNCTION,
    /// What escapes by the result in the low four bits, and by other means in the next four.
    /// Bits: address_is_null 1, address 3, read_provenance 4, provenance 12.
    Captures = "captures" on PARAMETER,
    Dereferenceable = "dereferenceable" on PARAMETER | RESULT,
    DereferenceableOrNull = "dereferenceable_or_null" on PARAMETER | RESULT,
    /// A [`MemoryEffects`].
    Memory = "memory" on FUNCTION,
    /// A mask as `llvm.is.fpclass` takes it.
    NoFpClass = "nofpclass" on PARAMETER | RESULT,
    /// In bytes.
    AlignStack = "alignstack" on FUNCTION | PARAMETER | RESULT,
    /// 1 for `sync`, 2 for `async`.
    UwTable = "uwtable" on FUNCTION,
    /// The minimum in the high half; the maximum, or 0 for none, in the low half.
    VScaleRange = "vscale_range" on FUNCTION,
    Range = "range" on PARAMETER | RESULT,
    Initializes = "initializes" on PARAMETER,
}

impl AttributeKind {
    pub fn takes_type(self) -> bool {
        (Self::ByRef..=Self::StructRet).contains(&self)
    }

    pub fn takes_number(self) -> bool {
        (Self::Align..=Self::VScaleRange).contains(&self)
    }
}
