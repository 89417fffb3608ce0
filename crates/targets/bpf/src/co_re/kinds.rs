//! The kinds of relocation, as the kernel's `enum bpf_core_relo_kind` numbers them.

pub const FIELD_OFFSET: u32 = 0;
pub const FIELD_SIZE: u32 = 1;
pub const FIELD_EXISTS: u32 = 2;
pub const FIELD_SIGNED: u32 = 3;
pub const FIELD_LEFT_SHIFT: u32 = 4;
pub const FIELD_RIGHT_SHIFT: u32 = 5;
pub const LOCAL_TYPE_ID: u32 = 6;
pub const TARGET_TYPE_ID: u32 = 7;
pub const TYPE_EXISTS: u32 = 8;
pub const TYPE_SIZE: u32 = 9;
pub const ENUMERATOR_EXISTS: u32 = 10;
pub const ENUMERATOR_VALUE: u32 = 11;
pub const TYPE_MATCHES: u32 = 12;

/// How the name of a global starts if it stands for the number of a type.
pub const TYPE_ID_PREFIX: &str = "llvm.btf_type_id.";
