//! How large the parts of a module may be. Anything larger is refused with an error.

/// How deeply types, constants and inline metadata may nest. Code may recurse over them.
pub const MAX_NESTING: usize = 512;

/// The bytes of stack that a thread needs in order to recurse that deeply, also in an unoptimised build.
pub const STACK_SIZE: usize = 8 << 20;

/// The widest integer type that the language has.
pub const MAX_INTEGER_WIDTH: u32 = 1 << 23;

/// The highest address space that the language has.
pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

/// The largest alignment that the language has, in bytes.
pub const MAX_ALIGNMENT: u64 = 1 << 32;
