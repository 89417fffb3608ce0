//! Where the record of each specialised metadata node keeps its fields.
//!
//! Newer releases only add fields at the end, so a record may stop early. The rest then have their defaults.

use bezoar_ir::{DebugKind, Field};

/// What one number of a record holds.
#[derive(Clone, Copy)]
pub enum Slot {
    /// The field as its type says: a number as itself, metadata as its index plus one or 0 for none. A bound is always
    /// metadata, and so is a size if the record has [`DebugLayout::sizes_are_metadata`]: a number is wrapped as an
    /// `i64` constant.
    Plain(Field),
    /// Metadata that cannot be missing, as its index.
    Index(Field),
    /// An optional number plus one, or 0 for none.
    Biased(Field),
    /// An optional number, or this for none.
    Unless(Field, u64),
    /// Always zero.
    Unused,
    /// The `ptrAuth` fields, packed as [`POINTER_AUTHENTICATION`] says.
    PointerAuthentication,
    /// The language, or with [`LANGUAGE_IS_NAME`] the source language's name.
    Language,
    /// The bit width of the [`Slot::Words`] that end the record.
    Width,
    /// An integer's words that are not zero, lowest first and each coded as a signed number.
    Words(Field),
    /// The count of an integer's words in the high half and its bit width in the low half; the words follow.
    CountedWords(Field),
    /// The rest of the record is the operands of a tuple.
    Operands(Field),
}

/// Each field with its lowest bit and its width.
pub const POINTER_AUTHENTICATION: [(Field, u32, u32); 5] = [
    (Field::PtrAuthKey, 0, 4),
    (Field::PtrAuthIsAddressDiscriminated, 4, 1),
    (Field::PtrAuthExtraDiscriminator, 5, 16),
    (Field::PtrAuthIsaPointer, 21, 1),
    (Field::PtrAuthAuthenticatesNullValues, 22, 1),
];

pub const LANGUAGE_IS_NAME: u64 = 1 << 63;

/// A record starts with a set of bits, of which the lowest says `distinct`. The slots follow.
pub struct DebugLayout {
    pub kind: DebugKind,
    pub code: u32,
    /// The bits that are set in all records of the releases that we read.
    pub version: u64,
    /// The bit that says so; zero for a node without sizes.
    pub sizes_are_metadata: u64,
    /// The boolean field that is the second bit.
    pub flag: Option<Field>,
    pub slots: &'static [Slot],
}

impl DebugLayout {
    const fn new(kind: DebugKind, code: u32, slots: &'static [Slot]) -> Self {
        Self { kind, code, version: 0, sizes_are_metadata: 0, flag: None, slots }
    }

    const fn version(self, version: u64) -> Self {
        Self { version, ..self }
    }

    const fn sizes(self, sizes_are_metadata: u64) -> Self {
        Self { sizes_are_metadata, ..self }
    }

    const fn flag(self, field: Field) -> Self {
        Self { flag: Some(field), ..self }
    }

    #[inline]
    pub fn of_code(code: u32) -> Option<&'static Self> {
        LAYOUTS.iter().find(|layout| layout.code == code)
    }

    #[inline]
    pub fn of_kind(kind: DebugKind) -> &'static Self {
        LAYOUTS.iter().find(|layout| layout.kind == kind).expect("every kind of node has a layout")
    }
}

macro_rules! layouts {
    ($($kind:ident = $code:literal $(, $trait:ident($argument:expr))* [$($slot:tt)*])*) => {
        [$(DebugLayout::new(DebugKind::$kind, $code, &[$(layouts!(@slot $slot)),*])$(.$trait($argument))*),*]
    };
    (@slot $field:ident) => { Slot::Plain(Field::$field) };
    (@slot {$variant:ident $($field:ident $($none:expr)?)?}) => { Slot::$variant$((Field::$field $(, $none)?))? };
}

/// The commonest first.
static LAYOUTS: [DebugLayout; DebugKind::ALL.len()] = layouts! {
    Location = 7 [Line Column {Index Scope} InlinedAt IsImplicitCode AtomGroup AtomRank]
    LocalVariable = 28, version(2) [Scope Name File Line Type Argument Flags Align Annotations]
    LexicalBlock = 22 [Scope File Line Column]
    DerivedType = 17, sizes(2) [Tag Name File Line Scope BaseType Size Align Offset Flags ExtraData
        {Biased DwarfAddressSpace} Annotations {PointerAuthentication}]
    Subprogram = 21, version(6) [Scope Name LinkageName File Line Type ScopeLine ContainingType SubprogramFlags
        VirtualIndex Flags Unit TemplateParams Declaration RetainedNodes ThisAdjustment ThrownTypes Annotations
        TargetFuncName KeyInstructions]
    AssignId = 47 []
    CompositeType = 18, version(2), sizes(4) [Tag Name File Line Scope BaseType Size Align Offset Flags Elements
        RuntimeLang VtableHolder TemplateParams Identifier Discriminator DataLocation Associated Allocated Rank
        Annotations NumExtraInhabitants Specification {Unless EnumKind u32::MAX as u64} BitStride]
    SubroutineType = 19, version(2) [Flags Types Convention]
    TemplateTypeParameter = 25 [Name Type Defaulted]
    TemplateValueParameter = 26 [Tag Name Type Defaulted Value]
    Namespace = 24, flag(Field::ExportSymbols) [Scope Name]
    LexicalBlockFile = 23 [Scope File Discriminator]
    Enumerator = 14, version(4), flag(Field::IsUnsigned) [{Width} Name {Words Value}]
    GlobalVariable = 27, version(4) [Scope Name LinkageName File Line Type IsLocal IsDefinition Declaration
        TemplateParams Align Annotations]
    GlobalVariableExpression = 37 [Variable Expression]
    ImportedEntity = 31 [Tag Scope Entity Line Name File Elements]
    Subrange = 13, version(4) [Count LowerBound UpperBound Stride]
    BasicType = 15, sizes(2) [Tag Name Size Align Encoding Flags NumExtraInhabitants DataSize]
    File = 16 [Filename Directory ChecksumKind Checksum Source]
    Label = 40, flag(Field::IsArtificial) [Scope Name File Line Column {Unless CoroSuspendIdx u64::MAX}]
    CompileUnit = 20 [{Language} File Producer IsOptimized Flags RuntimeVersion SplitDebugFilename EmissionKind Enums
        RetainedTypes {Unused} Globals Imports DwoId Macros SplitDebugInlining DebugInfoForProfiling NameTableKind
        RangesBaseAddress Sysroot Sdk SourceLanguageVersion]
    Macro = 33 [Type Line Name Value]
    MacroFile = 34 [Type Line File Nodes]
    Module = 32 [File Scope Name ConfigMacros IncludePath ApiNotes Line IsDecl]
    ObjCProperty = 30 [Name File Line Setter Getter Attributes Type]
    StringType = 41, sizes(2) [Tag Name StringLength StringLengthExpression StringLocationExpression Size Align Encoding]
    CommonBlock = 44 [Scope Declaration Name File Line]
    GenericSubrange = 45 [Count LowerBound UpperBound Stride]
    SubrangeType = 48, sizes(2) [Name File Line Scope Size Align Flags BaseType LowerBound UpperBound Stride Bias]
    FixedPointType = 49, sizes(2) [Tag Name Size Align Encoding Flags Kind Factor {CountedWords Numerator}
        {CountedWords Denominator}]
    Generic = 12 [Tag {Unused} Header {Operands Operands}]
};
