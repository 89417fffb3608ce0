//! The bits of a node's `flags` and `spFlags`.

use bezoar_ir::dwarf;

const fn flag(name: &[u8]) -> u64 {
    match dwarf::FLAGS.value(name) {
        Some(value) => value,
        None => dwarf::SUBPROGRAM_FLAGS.value(name).unwrap(),
    }
}

pub const ARTIFICIAL: u64 = flag(b"DIFlagArtificial");
pub const BIT_FIELD: u64 = flag(b"DIFlagBitField");
pub const DECLARATION: u64 = flag(b"DIFlagFwdDecl");
pub const ENUM_CLASS: u64 = flag(b"DIFlagEnumClass");
pub const EXPLICIT: u64 = flag(b"DIFlagExplicit");
pub const EXPORT_SYMBOLS: u64 = flag(b"DIFlagExportSymbols");
pub const LVALUE_REFERENCE: u64 = flag(b"DIFlagLValueReference");
pub const NO_RETURN: u64 = flag(b"DIFlagNoReturn");
pub const OBJECT_POINTER: u64 = flag(b"DIFlagObjectPointer");
pub const PROTOTYPED: u64 = flag(b"DIFlagPrototyped");
pub const PUBLIC: u64 = flag(b"DIFlagPublic");
pub const RVALUE_REFERENCE: u64 = flag(b"DIFlagRValueReference");
pub const STATIC_MEMBER: u64 = flag(b"DIFlagStaticMember");
pub const TYPE_PASS_BY_REFERENCE: u64 = flag(b"DIFlagTypePassByReference");
pub const TYPE_PASS_BY_VALUE: u64 = flag(b"DIFlagTypePassByValue");
pub const VECTOR: u64 = flag(b"DIFlagVector");
pub const VIRTUAL: u64 = flag(b"DIFlagVirtual");

pub const DEFINITION: u64 = flag(b"DISPFlagDefinition");
pub const DELETED: u64 = flag(b"DISPFlagDeleted");
pub const LOCAL_TO_UNIT: u64 = flag(b"DISPFlagLocalToUnit");
pub const MAIN_SUBPROGRAM: u64 = flag(b"DISPFlagMainSubprogram");
pub const PURE_VIRTUAL_FUNCTION: u64 = flag(b"DISPFlagPureVirtual");
pub const VIRTUAL_FUNCTION: u64 = flag(b"DISPFlagVirtual");
