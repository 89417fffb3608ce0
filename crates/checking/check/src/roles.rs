//! Says how a proof treats each attribute and each kind of metadata. One that is not listed gets the most careful role.

use bezoar_ir::{AttachmentKind, AttributeKind, AttributeValue, Attributes, Context, Metadata};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Changes nothing that a program can tell.
    Hint,
    /// The encoding gives it its whole meaning.
    Modelled,
    /// Can only make behaviour less defined. The target may drop it, and may have it only where the source does.
    Promise,
    /// Bears on how code is called, compiled or guarded. It has to be the same on both sides.
    Setting,
}

pub fn of_attribute(kind: AttributeKind) -> Role {
    use AttributeKind::*;
    match kind {
        AlwaysInline | Cold | Hot | ImmArg | InlineHint | MinSize | NoExt | NoInline | NoMerge | NonLazyBind
        | OptDebug | OptForFuzzing | OptNone | OptSize => Role::Hint,

        Align
        | Dereferenceable
        | DereferenceableOrNull
        | NoFpClass
        | NonNull
        | NoReturn
        | NoUndef
        | NoUnwind
        | Range => Role::Modelled,

        AllocAlign
        | AllocKind
        | AllocPtr
        | AllocSize
        | Builtin
        | Captures
        | DeadOnReturn
        | DeadOnUnwind
        | Initializes
        | Memory
        | MustProgress
        | NoAlias
        | NoCallback
        | NoCreateUndefOrPoison
        | NoDivergenceSource
        | NoFree
        | NoRecurse
        | NoSync
        | ReadNone
        | ReadOnly
        | Returned
        | Speculatable
        | VScaleRange
        | WillReturn
        | Writable
        | WriteOnly => Role::Promise,

        // How values are passed.
        AlignStack | ByRef | ByVal | ElementType | InAlloca | InReg | Nest | Preallocated | SignExt | StructRet
        | SwiftAsync | SwiftError | SwiftSelf | ZeroExt => Role::Setting,
        // What the code means, and what may be done to it.
        Convergent
        | CoroElideSafe
        | CoroOnlyDestroyWhenComplete
        | Naked
        | NoBuiltin
        | NoDuplicate
        | NullPointerIsValid
        | PresplitCoroutine
        | ReturnsTwice
        | StrictFp => Role::Setting,
        // What the code generator has to do.
        FnRetThunkExtern
        | HybridPatchable
        | JumpTable
        | NoCfCheck
        | NoImplicitFloat
        | NoRedZone
        | SafeStack
        | ShadowCallStack
        | SpeculativeLoadHardening
        | StackProtect
        | StackProtectRequired
        | StackProtectStrong
        | UwTable => Role::Setting,
        // Instrumentation.
        DisableSanitizerInstrumentation
        | NoProfile
        | NoSanitizeBounds
        | NoSanitizeCoverage
        | SanitizeAddress
        | SanitizeAllocToken
        | SanitizeHwAddress
        | SanitizeMemory
        | SanitizeMemTag
        | SanitizeNumericalStability
        | SanitizeRealtime
        | SanitizeRealtimeBlocking
        | SanitizeThread
        | SanitizeType
        | SkipProfile => Role::Setting,
    }
}

pub fn of_string_attribute(key: &[u8]) -> Role {
    match key {
        b"alloc-family" | b"alloc-variant-zeroed" => Role::Promise,
        b"tune-cpu" => Role::Hint,
        _ => Role::Setting,
    }
}

pub fn attributes_in(attributes: &Attributes, role: Role) -> impl Iterator<Item = (AttributeKind, &AttributeValue)> {
    attributes.iter().filter(move |&(kind, _)| of_attribute(kind) == role)
}

pub fn strings_in(attributes: &Attributes, role: Role) -> impl Iterator<Item = (&[u8], &[u8])> {
    attributes.strings().filter(move |&(key, _)| of_string_attribute(key) == role)
}

/// The language lets metadata be dropped from an instruction, so none is a setting. For `!llvm.loop`, see
/// [`of_loop_property`].
pub fn of_instruction_metadata(context: &Context, kind: AttachmentKind) -> Role {
    match context.metadata.attachment_name(kind) {
        b"annotation" | b"callsite" | b"dbg" | b"DIAssignID" | b"heapallocsite" | b"irr_loop" | b"memprof"
        | b"nontemporal" | b"prof" | b"srcloc" | b"unpredictable" => Role::Hint,
        b"align" | b"dereferenceable" | b"dereferenceable_or_null" | b"nonnull" | b"noundef" | b"range" => {
            Role::Modelled
        }
        _ => Role::Promise,
    }
}

/// Of an entry in a loop's `!llvm.loop`.
pub fn of_loop_property(context: &Context, property: Metadata) -> Role {
    const REQUESTS: [&str; 11] = [
        "llvm.licm.disable",
        "llvm.loop.disable_nonforced",
        "llvm.loop.distribute.enable",
        "llvm.loop.estimated_trip_count",
        "llvm.loop.interleave.count",
        "llvm.loop.isdistributed",
        "llvm.loop.isvectorized",
        "llvm.loop.licm_versioning.disable",
        "llvm.loop.peeled.count",
        "llvm.loop.unroll",
        "llvm.loop.unswitch.",
    ];
    if context.metadata.as_debug(property).is_some() {
        return Role::Hint;
    }
    match loop_property_name(context, property) {
        MUST_PROGRESS => Role::Modelled,
        // It lists properties for the loop that a pass will make.
        name if name.contains("followup") => Role::Promise,
        name if REQUESTS.iter().any(|request| name.starts_with(request)) => Role::Hint,
        _ => Role::Promise,
    }
}

pub const MUST_PROGRESS: &str = "llvm.loop.mustprogress";

/// Empty if it has none.
pub fn loop_property_name(context: &Context, property: Metadata) -> &str {
    let name = context.metadata.operand(property, 0).and_then(|name| context.metadata.as_string(name));
    name.and_then(|name| str::from_utf8(name).ok()).unwrap_or_default()
}

pub fn of_global_metadata(context: &Context, kind: AttachmentKind) -> Role {
    match context.metadata.attachment_name(kind) {
        b"annotation" | b"dbg" | b"prof" | b"section_prefix" | b"srcloc" => Role::Hint,
        _ => Role::Setting,
    }
}

pub fn of_named_metadata(name: &[u8]) -> Role {
    match name {
        b"llvm.commandline" | b"llvm.dbg.cu" | b"llvm.ident" => Role::Hint,
        _ => Role::Setting,
    }
}

pub fn of_module_flag(key: &[u8]) -> Role {
    match key {
        b"CG Profile" | b"Debug Info Version" | b"debug-info-assignment-tracking" | b"Dwarf Version" => Role::Hint,
        _ => Role::Setting,
    }
}
