//! Every specialised node of debug information and its fields, for all readers and writers to follow.

use super::Metadata as MetadataId;
use super::dwarf::{self, Names};

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldValue {
    /// `null`, an empty string, or an optional number that is not given.
    Null,
    /// A number, boolean, enumerator or set of flags. A signed number is sign-extended.
    Number(u64),
    /// A node, a string or a wrapped constant.
    Metadata(MetadataId),
}

impl From<MetadataId> for FieldValue {
    fn from(metadata: MetadataId) -> Self {
        Self::Metadata(metadata)
    }
}

impl From<Option<MetadataId>> for FieldValue {
    fn from(metadata: Option<MetadataId>) -> Self {
        metadata.map_or(Self::Null, Self::Metadata)
    }
}

impl From<u64> for FieldValue {
    fn from(number: u64) -> Self {
        Self::Number(number)
    }
}

/// What a field may hold, and how it is spelled.
#[derive(Clone, Copy, Debug)]
pub enum FieldType {
    /// A number up to this limit.
    Unsigned(u64),
    /// A number of this many bits, sign-extended.
    Signed(u32),
    /// The number 0 or 1.
    Boolean,
    /// A number up to this limit, spelled by its name if it has one.
    Named(&'static Names, u64),
    /// A number of 32 bits, spelled as names joined by `|`.
    Flags(&'static Names),
    /// A metadata string; an empty one is the same as none.
    String,
    /// A metadata string; an empty one differs from none.
    OptionalString,
    /// Any metadata, or `null`.
    Metadata,
    /// An unsigned number of 64 bits, or metadata.
    Size,
    /// A signed number of 64 bits, or metadata.
    Bound,
    /// Metadata, where a signed number in the text stands for `!DIExpression(DW_OP_consts, number)`.
    ExpressionBound,
    /// A wrapped integer constant of any width, spelled as a bare number.
    Integer,
    /// A tuple, spelled in place as `{...}`.
    Operands,
}

impl FieldType {
    const fn is_number(self) -> bool {
        matches!(
            self,
            Self::Unsigned(_) | Self::Signed(_) | Self::Boolean | Self::Named(..) | Self::Flags(_) | Self::Size
        )
    }
}

const U8: FieldType = FieldType::Unsigned(u8::MAX as u64);
const U16: FieldType = FieldType::Unsigned(u16::MAX as u64);
const U32: FieldType = FieldType::Unsigned(u32::MAX as u64);
const U64: FieldType = FieldType::Unsigned(u64::MAX);
const I32: FieldType = FieldType::Signed(32);
const TAG: FieldType = FieldType::Named(&dwarf::TAGS, 0xffff);
const ENCODING: FieldType = FieldType::Named(&dwarf::ENCODINGS, 0xff);
const LANGUAGE: FieldType = FieldType::Named(&dwarf::LANGUAGES, 0xffff);
const MACRO_TYPE: FieldType = FieldType::Named(&dwarf::MACRO_TYPES, 0xff);
const FLAGS: FieldType = FieldType::Flags(&dwarf::FLAGS);

#[derive(Clone, Copy, Debug)]
pub struct FieldSchema {
    pub field: Field,
    pub ty: FieldType,
    pub default: FieldValue,
    /// Whether the text must give it.
    pub required: bool,
    /// Whether the text may not give it as `null`.
    pub non_null: bool,
    /// Whether it is printed even at its default.
    pub always: bool,
}

impl FieldSchema {
    const fn new(field: Field, ty: FieldType) -> Self {
        let default = if ty.is_number() { FieldValue::Number(0) } else { FieldValue::Null };
        Self { field, ty, default, required: false, non_null: false, always: false }
    }

    const fn default(self, number: u64) -> Self {
        Self { default: FieldValue::Number(number), ..self }
    }

    /// For a number whose absence differs from zero.
    const fn optional(self) -> Self {
        Self { default: FieldValue::Null, ..self }
    }

    const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    const fn non_null(self) -> Self {
        Self { non_null: true, ..self }
    }

    const fn always(self) -> Self {
        Self { always: true, ..self }
    }

    const fn is_essential(self) -> bool {
        self.non_null || matches!(self.ty, FieldType::Integer)
    }

    const fn is_zero_stated(self) -> bool {
        self.ty.is_number() && !matches!(self.default, FieldValue::Number(0))
    }
}

struct NodeSchema {
    fields: &'static [FieldSchema],
    operand_order: &'static [Field],
    /// For each [`Field`], its index in `fields`.
    indices: [Option<u8>; Field::ALL.len()],
    required: u32,
    always: u32,
    essential: u32,
    zero_is_stated: u32,
}

impl NodeSchema {
    const fn new(fields: &'static [FieldSchema], operand_order: &'static [Field]) -> Self {
        let mut schema = Self {
            fields,
            operand_order,
            indices: [None; Field::ALL.len()],
            required: 0,
            always: 0,
            essential: 0,
            zero_is_stated: 0,
        };
        let mut index = 0;
        while index < fields.len() {
            schema.indices[fields[index].field as usize] = Some(index as u8);
            schema.required |= (fields[index].required as u32) << index;
            schema.always |= (fields[index].always as u32) << index;
            schema.essential |= (fields[index].is_essential() as u32) << index;
            schema.zero_is_stated |= (fields[index].is_zero_stated() as u32) << index;
            index += 1;
        }
        schema
    }
}

impl DebugKind {
    /// In the order of printing.
    #[inline]
    pub fn fields(self) -> &'static [FieldSchema] {
        SCHEMAS[self as usize].fields
    }

    #[inline]
    pub fn index_of(self, field: Field) -> Option<usize> {
        SCHEMAS[self as usize].indices[field as usize].map(usize::from)
    }

    /// The fields that may hold metadata, in the order in which LLVM numbers what they hold.
    #[inline]
    pub fn operand_order(self) -> &'static [Field] {
        SCHEMAS[self as usize].operand_order
    }

    /// A bit for each of [`Self::fields`] that the text must give.
    #[inline]
    pub fn required_fields(self) -> u32 {
        SCHEMAS[self as usize].required
    }

    /// A bit for each of [`Self::fields`] that bitcode must give a value.
    #[inline]
    pub fn essential_fields(self) -> u32 {
        SCHEMAS[self as usize].essential
    }

    /// A bit for each of [`Self::fields`] that is a number whose default is not zero.
    #[inline]
    pub fn fields_that_state_zero(self) -> u32 {
        SCHEMAS[self as usize].zero_is_stated
    }

    /// A bit for each of [`Self::fields`] that is printed even at its default.
    #[inline]
    pub fn always_printed_fields(self) -> u32 {
        SCHEMAS[self as usize].always
    }
}

macro_rules! nodes {
    ($($kind:ident = $word:literal {
        $($field:ident: $ty:expr $(, $trait:ident $(($argument:expr))?)*;)*
    } operands [$($operand:ident),*])*) => {
        keywords! {
            /// The specialised nodes that have named fields, which is all but `!DIExpression` and `!DIArgList`.
            pub enum DebugKind { $($kind = $word,)* }
        }

        static SCHEMAS: [NodeSchema; DebugKind::ALL.len()] = {
            use FieldType::*;
            [$(NodeSchema::new(
                &[$(FieldSchema::new(Field::$field, $ty)$(.$trait($($argument)?))*),*],
                &[$(Field::$operand),*],
            )),*]
        };
    };
}

nodes! {
    Location = "DILocation" {
        Line: U32, always;
        Column: U16;
        Scope: Metadata, required, non_null, always;
        InlinedAt: Metadata;
        IsImplicitCode: Boolean;
        AtomGroup: U64;
        AtomRank: U8;
    } operands [Scope, InlinedAt]
    AssignId = "DIAssignID" {
    } operands []
    Generic = "GenericDINode" {
        Tag: TAG, required, always;
        Header: String;
        Operands: Operands;
    } operands [Header, Operands]
    Subrange = "DISubrange" {
        Count: Bound;
        LowerBound: Bound;
        UpperBound: Bound;
        Stride: Bound;
    } operands [Count, LowerBound, UpperBound, Stride]
    GenericSubrange = "DIGenericSubrange" {
        Count: ExpressionBound;
        LowerBound: ExpressionBound;
        UpperBound: ExpressionBound;
        Stride: ExpressionBound;
    } operands [Count, LowerBound, UpperBound, Stride]
    Enumerator = "DIEnumerator" {
        Name: String, required, always;
        Value: Integer, required, always;
        IsUnsigned: Boolean;
    } operands [Name, Value]
    BasicType = "DIBasicType" {
        Tag: TAG, default(0x24);
        Name: String;
        Size: Size;
        Align: U32;
        DataSize: U32;
        Encoding: ENCODING;
        NumExtraInhabitants: U32;
        Flags: FLAGS;
    } operands [Name, Size]
    FixedPointType = "DIFixedPointType" {
        Tag: TAG, default(0x24);
        Name: String;
        Size: Size;
        Align: U32;
        Encoding: ENCODING;
        Flags: FLAGS;
        Kind: Named(&dwarf::FIXED_POINT_KINDS, 2), always;
        Factor: I32;
        Numerator: Integer;
        Denominator: Integer;
    } operands [Name, Size, Numerator, Denominator]
    StringType = "DIStringType" {
        Tag: TAG, default(0x12);
        Name: String;
        StringLength: Metadata;
        StringLengthExpression: Metadata;
        StringLocationExpression: Metadata;
        Size: Size;
        Align: U32;
        Encoding: ENCODING;
    } operands [Name, Size, StringLength, StringLengthExpression, StringLocationExpression]
    DerivedType = "DIDerivedType" {
        Tag: TAG, required, always;
        Name: String;
        Scope: Metadata;
        File: Metadata;
        Line: U32;
        BaseType: Metadata, required, always;
        Size: Size;
        Align: U32;
        Offset: Size;
        Flags: FLAGS;
        ExtraData: Metadata;
        DwarfAddressSpace: U32, optional;
        Annotations: Metadata;
        PtrAuthKey: Unsigned(7);
        PtrAuthIsAddressDiscriminated: Boolean;
        PtrAuthExtraDiscriminator: U16;
        PtrAuthIsaPointer: Boolean;
        PtrAuthAuthenticatesNullValues: Boolean;
    } operands [File, Scope, Name, Size, Offset, BaseType, ExtraData, Annotations]
    SubrangeType = "DISubrangeType" {
        Name: String;
        Scope: Metadata;
        File: Metadata;
        Line: U32;
        Size: Size;
        Align: U32;
        Flags: FLAGS;
        BaseType: Metadata;
        LowerBound: Metadata;
        UpperBound: Metadata;
        Stride: Metadata;
        Bias: Metadata;
    } operands [File, Scope, Name, Size, BaseType, LowerBound, UpperBound, Stride, Bias]
    CompositeType = "DICompositeType" {
        Tag: TAG, required, always;
        Name: String;
        Scope: Metadata;
        File: Metadata;
        Line: U32;
        BaseType: Metadata;
        Size: Size;
        Align: U32;
        Offset: Size;
        NumExtraInhabitants: U32;
        Flags: FLAGS;
        Elements: Metadata;
        RuntimeLang: LANGUAGE;
        VtableHolder: Metadata;
        TemplateParams: Metadata;
        Identifier: String;
        Discriminator: Metadata;
        DataLocation: Metadata;
        Associated: Metadata;
        Allocated: Metadata;
        Rank: Bound;
        Annotations: Metadata;
        Specification: Metadata;
        EnumKind: Named(&dwarf::ENUM_KINDS, 1), optional;
        BitStride: Metadata;
    } operands [File, Scope, Name, Size, Offset, BaseType, Elements, VtableHolder, TemplateParams, Identifier,
        Discriminator, DataLocation, Associated, Allocated, Rank, Annotations, Specification, BitStride]
    SubroutineType = "DISubroutineType" {
        Flags: FLAGS;
        Convention: Named(&dwarf::CONVENTIONS, 0xff);
        Types: Metadata, required, always;
    } operands [Types]
    File = "DIFile" {
        Filename: String, required, always;
        Directory: String, required, always;
        ChecksumKind: Named(&dwarf::CHECKSUM_KINDS, 3);
        Checksum: OptionalString;
        Source: OptionalString;
    } operands [Filename, Directory, Checksum, Source]
    CompileUnit = "DICompileUnit" {
        Language: LANGUAGE, optional;
        SourceLanguageName: Named(&dwarf::LANGUAGE_NAMES, 0xffff), optional;
        SourceLanguageVersion: U32;
        File: Metadata, required, non_null, always;
        Producer: String;
        IsOptimized: Boolean, always;
        Flags: String;
        RuntimeVersion: U32, always;
        SplitDebugFilename: String;
        EmissionKind: Named(&dwarf::EMISSION_KINDS, 3), always;
        Enums: Metadata;
        RetainedTypes: Metadata;
        Globals: Metadata;
        Imports: Metadata;
        Macros: Metadata;
        DwoId: U64;
        SplitDebugInlining: Boolean, default(1);
        DebugInfoForProfiling: Boolean;
        NameTableKind: Named(&dwarf::NAME_TABLE_KINDS, 3);
        RangesBaseAddress: Boolean;
        Sysroot: String;
        Sdk: String;
    } operands [File, Producer, Flags, SplitDebugFilename, Enums, RetainedTypes, Globals, Imports, Macros, Sysroot, Sdk]
    Subprogram = "DISubprogram" {
        Name: String;
        LinkageName: String;
        Scope: Metadata, always;
        File: Metadata;
        Line: U32;
        Type: Metadata;
        ScopeLine: U32;
        ContainingType: Metadata;
        VirtualIndex: U32;
        ThisAdjustment: I32;
        Flags: FLAGS;
        SubprogramFlags: Flags(&dwarf::SUBPROGRAM_FLAGS), always;
        Unit: Metadata;
        TemplateParams: Metadata;
        Declaration: Metadata;
        RetainedNodes: Metadata;
        ThrownTypes: Metadata;
        Annotations: Metadata;
        TargetFuncName: String;
        KeyInstructions: Boolean;
    } operands [File, Scope, Name, LinkageName, Type, Unit, Declaration, RetainedNodes, ContainingType,
        TemplateParams, ThrownTypes, Annotations, TargetFuncName]
    LexicalBlock = "DILexicalBlock" {
        Scope: Metadata, required, non_null, always;
        File: Metadata;
        Line: U32;
        Column: U16;
    } operands [File, Scope]
    LexicalBlockFile = "DILexicalBlockFile" {
        Scope: Metadata, required, non_null, always;
        File: Metadata;
        Discriminator: U32, required, always;
    } operands [File, Scope]
    Namespace = "DINamespace" {
        Name: String;
        Scope: Metadata, required, always;
        ExportSymbols: Boolean;
    } operands [Scope, Name]
    CommonBlock = "DICommonBlock" {
        Scope: Metadata, required, always;
        Declaration: Metadata, always;
        Name: String;
        File: Metadata;
        Line: U32;
    } operands [Scope, Declaration, Name, File]
    Module = "DIModule" {
        Scope: Metadata, required, always;
        Name: String, required;
        ConfigMacros: String;
        IncludePath: String;
        ApiNotes: String;
        File: Metadata;
        Line: U32;
        IsDecl: Boolean;
    } operands [File, Scope, Name, ConfigMacros, IncludePath, ApiNotes]
    TemplateTypeParameter = "DITemplateTypeParameter" {
        Name: String;
        Type: Metadata, required, always;
        Defaulted: Boolean;
    } operands [Name, Type]
    TemplateValueParameter = "DITemplateValueParameter" {
        Tag: TAG, default(0x30);
        Name: String;
        Type: Metadata;
        Defaulted: Boolean;
        Value: Metadata, required, always;
    } operands [Name, Type, Value]
    GlobalVariable = "DIGlobalVariable" {
        Name: String;
        LinkageName: String;
        Scope: Metadata, always;
        File: Metadata;
        Line: U32;
        Type: Metadata;
        IsLocal: Boolean, always;
        IsDefinition: Boolean, default(1), always;
        Declaration: Metadata;
        TemplateParams: Metadata;
        Align: U32;
        Annotations: Metadata;
    } operands [Scope, Name, File, Type, LinkageName, Declaration, TemplateParams, Annotations]
    LocalVariable = "DILocalVariable" {
        Name: String;
        Argument: U16;
        Scope: Metadata, required, non_null, always;
        File: Metadata;
        Line: U32;
        Type: Metadata;
        Flags: FLAGS;
        Align: U32;
        Annotations: Metadata;
    } operands [Scope, Name, File, Type, Annotations]
    Label = "DILabel" {
        Scope: Metadata, required, non_null, always;
        Name: String, required;
        File: Metadata, required;
        Line: U32, required;
        Column: U32;
        IsArtificial: Boolean;
        CoroSuspendIdx: U32, optional;
    } operands [Scope, Name, File]
    GlobalVariableExpression = "DIGlobalVariableExpression" {
        Variable: Metadata, required;
        Expression: Metadata, required;
    } operands [Variable, Expression]
    ObjCProperty = "DIObjCProperty" {
        Name: String;
        File: Metadata;
        Line: U32;
        Setter: String;
        Getter: String;
        Attributes: U32;
        Type: Metadata;
    } operands [Name, File, Getter, Setter, Type]
    ImportedEntity = "DIImportedEntity" {
        Tag: TAG, required, always;
        Name: String;
        Scope: Metadata, required, always;
        Entity: Metadata;
        File: Metadata;
        Line: U32;
        Elements: Metadata;
    } operands [Scope, Entity, Name, File, Elements]
    Macro = "DIMacro" {
        Type: MACRO_TYPE, required, always;
        Line: U32;
        Name: String, required;
        Value: String;
    } operands [Name, Value]
    MacroFile = "DIMacroFile" {
        Type: MACRO_TYPE, default(3);
        Line: U32;
        File: Metadata, required, always;
        Nodes: Metadata;
    } operands [File, Nodes]
}

keywords! {
    /// The name of a field, in any kind of node.
    pub enum Field {
        Align = "align",
        Allocated = "allocated",
        Annotations = "annotations",
        ApiNotes = "apinotes",
        Argument = "arg",
        Associated = "associated",
        AtomGroup = "atomGroup",
        AtomRank = "atomRank",
        Attributes = "attributes",
        BaseType = "baseType",
        Bias = "bias",
        BitStride = "bitStride",
        Checksum = "checksum",
        ChecksumKind = "checksumkind",
        Column = "column",
        ConfigMacros = "configMacros",
        ContainingType = "containingType",
        Convention = "cc",
        CoroSuspendIdx = "coroSuspendIdx",
        Count = "count",
        DataLocation = "dataLocation",
        DataSize = "dataSize",
        DebugInfoForProfiling = "debugInfoForProfiling",
        Declaration = "declaration",
        Defaulted = "defaulted",
        Denominator = "denominator",
        Directory = "directory",
        Discriminator = "discriminator",
        DwarfAddressSpace = "dwarfAddressSpace",
        DwoId = "dwoId",
        Elements = "elements",
        EmissionKind = "emissionKind",
        Encoding = "encoding",
        Entity = "entity",
        EnumKind = "enumKind",
        Enums = "enums",
        ExportSymbols = "exportSymbols",
        Expression = "expr",
        ExtraData = "extraData",
        Factor = "factor",
        File = "file",
        Filename = "filename",
        Flags = "flags",
        Getter = "getter",
        Globals = "globals",
        Header = "header",
        Identifier = "identifier",
        Imports = "imports",
        IncludePath = "includePath",
        InlinedAt = "inlinedAt",
        IsArtificial = "isArtificial",
        IsDecl = "isDecl",
        IsDefinition = "isDefinition",
        IsImplicitCode = "isImplicitCode",
        IsLocal = "isLocal",
        IsOptimized = "isOptimized",
        IsUnsigned = "isUnsigned",
        KeyInstructions = "keyInstructions",
        Kind = "kind",
        Language = "language",
        Line = "line",
        LinkageName = "linkageName",
        LowerBound = "lowerBound",
        Macros = "macros",
        Name = "name",
        NameTableKind = "nameTableKind",
        Nodes = "nodes",
        NumExtraInhabitants = "num_extra_inhabitants",
        Numerator = "numerator",
        Offset = "offset",
        Operands = "operands",
        Producer = "producer",
        PtrAuthAuthenticatesNullValues = "ptrAuthAuthenticatesNullValues",
        PtrAuthExtraDiscriminator = "ptrAuthExtraDiscriminator",
        PtrAuthIsAddressDiscriminated = "ptrAuthIsAddressDiscriminated",
        PtrAuthIsaPointer = "ptrAuthIsaPointer",
        PtrAuthKey = "ptrAuthKey",
        RangesBaseAddress = "rangesBaseAddress",
        Rank = "rank",
        RetainedNodes = "retainedNodes",
        RetainedTypes = "retainedTypes",
        RuntimeLang = "runtimeLang",
        RuntimeVersion = "runtimeVersion",
        Scope = "scope",
        ScopeLine = "scopeLine",
        Sdk = "sdk",
        Setter = "setter",
        Size = "size",
        Source = "source",
        SourceLanguageName = "sourceLanguageName",
        SourceLanguageVersion = "sourceLanguageVersion",
        Specification = "specification",
        SplitDebugFilename = "splitDebugFilename",
        SplitDebugInlining = "splitDebugInlining",
        Stride = "stride",
        StringLength = "stringLength",
        StringLengthExpression = "stringLengthExpression",
        StringLocationExpression = "stringLocationExpression",
        SubprogramFlags = "spFlags",
        Sysroot = "sysroot",
        Tag = "tag",
        TargetFuncName = "targetFuncName",
        TemplateParams = "templateParams",
        ThisAdjustment = "thisAdjustment",
        ThrownTypes = "thrownTypes",
        Type = "type",
        Types = "types",
        Unit = "unit",
        UpperBound = "upperBound",
        Value = "value",
        Variable = "var",
        VirtualIndex = "virtualIndex",
        VtableHolder = "vtableHolder",
    }
}
