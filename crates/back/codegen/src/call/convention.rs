//! The table that describes a calling convention.

use bezoar_ir::{Align, AttributeKind, Convention, Error, Type};

use crate::registers::{Physical, RegisterSet};

/// Where a convention puts arguments and results, and which registers survive a call.
#[derive(Clone, Copy, Debug)]
pub struct CallingConvention {
    pub arguments: Registers,
    /// A result that does not fit into these is returned through memory.
    pub results: Registers,
    pub callee_saved: RegisterSet,

    /// The bytes in an integer register.
    pub word_size: u64,
    /// The size of each stack argument is rounded up to a multiple of this.
    pub slot_size: u64,
    /// No argument is aligned further than this, whatever its type asks for.
    pub max_align: Align,
    /// Our own limit on the stack arguments of one call. It keeps their offsets within the reach of the target.
    pub max_stack_size: u64,
    /// For a machine whose functions cannot find their callers' frames: the register that points to the stack
    /// arguments, if there are any. Otherwise it holds an argument.
    pub stack_area_register: Option<Physical>,
    /// Whether the callee removes the stack arguments. That lets a tail call pass more of them than it was given.
    pub callee_pops: bool,

    /// Whether the Nth argument takes the Nth register of its class, or else the Nth stack slot. Those in registers
    /// have slots too, which are their *homes*. What does not fit a slot is passed as the address of a copy.
    pub is_positional: bool,
    /// Whether integer registers are skipped to align an argument, so that a pair starts at an even one.
    pub even_pairs: bool,
    /// Whether only an integer of exactly two words is a pair. The words of a narrower one are then separate arguments.
    pub exact_pairs_only: bool,
    pub overflow: Overflow,
    /// Whether a floating-point register holds two `float`s. A half that was skipped is back-filled.
    pub packs_floats: bool,
    /// The registers for integer arguments of fewer than 32 bits, if they are not the usual ones.
    pub narrow_arguments: Option<&'static [Physical]>,
    /// The types that are always passed on the stack.
    pub stack_types: &'static [Type],
    /// The types of results that do not simply take the next floating-point register.
    pub float_results: &'static [FloatResult],

    pub by_value: ByValue,
    pub struct_return: StructReturn,
    /// The attributes that give an argument a register of its own, as `nest` does for the static chain.
    pub dedicated: &'static [(AttributeKind, Physical)],
    pub variadic: Variadic,
}

/// Registers, in the order in which they are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    pub integer: &'static [Physical],
    /// For floats and vectors. If there are none, floats travel in integer registers.
    pub float: &'static [Physical],
}

/// What becomes of an argument of several words when too few integer registers are left for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    /// It goes on the stack, and later arguments back-fill the registers.
    BackFill,
    /// It goes on the stack, and the registers stay unused.
    Skip,
    /// It starts in the registers and ends on the stack. If the stack already holds an argument, this is `Skip`.
    Split,
}

/// How the pieces of one floating-point type are returned.
#[derive(Clone, Copy, Debug)]
pub struct FloatResult {
    pub ty: Type,
    /// How many of the first floating-point result registers can hold one.
    pub registers: usize,
    /// How many of the first entries of a register stack, such as the x87's, can hold one after that.
    pub register_stack: usize,
}

/// How the object behind a `byval` pointer is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByValue {
    OnStack,
    /// As any argument of several words: in integer registers as far as the convention allows.
    InWords,
    /// The copy has been made in the IR, and its address is an ordinary argument.
    Pointer,
    /// The caller makes a copy in its frame, and its address is an ordinary argument. If no register is left for that,
    /// and the convention is not positional, the object itself goes on the stack.
    Reference,
}

/// How the address for a result in memory, which is the argument marked `sret`, is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructReturn {
    Argument,
    /// As an ordinary argument, which the callee also returns.
    ArgumentAndResult,
    Register(Physical),
}

/// How the arguments after the named ones are passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variadic {
    LikeNamed,
    /// Like named ones, and this register tells the callee how many floating-point registers hold arguments.
    CountingFloats(Physical),
    /// Like named ones, and a float in a register is also in the integer register of its position.
    FloatsInBoth,
    /// Always on the stack, in whole words.
    OnStack,
}

impl CallingConvention {
    /// The bytes of stack that every call provides, as homes for the arguments in registers.
    #[inline]
    pub fn home_size(&self) -> u64 {
        if self.is_positional { self.slot_size * self.arguments.integer.len() as u64 } else { 0 }
    }

    /// The integer register that a negative stack offset stands for. See [`Location`](super::Location).
    pub fn register_at(&self, offset: i32) -> Option<Physical> {
        if offset >= 0 {
            return None;
        }
        let from_end = offset.unsigned_abs() as usize / self.word_size as usize;
        Some(self.arguments.integer[self.arguments.integer.len() - from_end])
    }

    pub(super) fn word_type(&self) -> Type {
        Type::int(8 * self.word_size as u32)
    }
}

/// The error for a convention that `target` has no table for.
#[cold]
pub fn unknown_convention(id: Convention, target: &str) -> Error {
    let name = id.keyword().map_or_else(|| format!("cc {}", id.0), String::from);
    Error::unsupported(format!("the calling convention `{name}` is not supported on {target}"))
}
