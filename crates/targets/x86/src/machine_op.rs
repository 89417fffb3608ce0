//! What selection leaves for emission: the x86-64 side of each machine instruction, and the function's needs.

use crate::asm::{Condition, Encoding, Mnemonic, Prefix, Register, Rounding, Size};
use bezoar_asm::{Modifier, Reference, Symbol};
use bezoar_codegen::call::CallKind;
use bezoar_codegen::frame::Slot;
use bezoar_codegen::inline_asm::Statement;
use bezoar_codegen::machine::{Block, Span, Virtual};
use bezoar_codegen::registers::{Physical, RegisterSet};
use bezoar_ir::Align;
use smallvec::SmallVec;

pub enum MachineOp {
    Plain(Plain),
    Evex(Box<(Plain, Evex)>),
    /// Has operands but no code.
    Nothing,
    /// Follows a call that does not return. It traps only at the end of the function, so that the return address lies
    /// inside that.
    Unreachable,
    /// Copies its last operand to its first if the condition holds; for vector registers, which have no `cmov`.
    MoveIf(Condition),
    /// Lowers the stack pointer by its operand, which it destroys.
    DynamicAlloca,
    /// Asks the C library for a thread-local variable's address.
    TlsGetAddr(Symbol),
    /// Puts all 64 bits of an address or an offset in its operand.
    Absolute(Reference),
    /// Puts the address of a far global offset table in its first operand, and destroys its second.
    FarGlobalOffsetTable,
    /// Traps. A handler finds the kind of check in the instruction.
    FailedCheck(u8),
    /// An `xbegin` whose fallback is the next instruction.
    BeginTransaction,
    Call(Call),
    /// Fills in the buffer that `rcx` points to. `eax` is 0, and 1 when a [`MachineOp::LongJump`] comes back here.
    SetJump,
    /// Takes its buffer in `rcx`.
    LongJump,
    /// Jumps to its operand, which need not hold an `endbr64` unless the jump `is_tracked`.
    JumpTo {
        is_tracked: bool,
    },
    Branch {
        test: Test,
        if_true: Block,
        if_false: Block,
    },
    Return,
    /// Takes the frame down, makes `rcx` the stack pointer, and goes to the address that is on top of the stack then.
    ReturnToHandler,
    Assembly(Box<Assembly>),
}

pub struct Assembly {
    pub statement: Statement<Address>,
    pub changes_rbp: bool,
    /// For an `invoke`, what its landing pad gets.
    pub exception: Option<[Virtual; 2]>,
}

#[derive(Clone, Copy)]
pub struct Call {
    /// Without one, it goes to its first operand.
    pub callee: Option<Callee>,
    pub kind: CallKind,
    /// The arguments that it makes itself, as a span of [`Needs::postponed`].
    pub postponed: Span,
    pub may_return: bool,
    pub may_unwind: bool,
    /// Whether the callee has to start with an `endbr64`, where branches are tracked.
    pub is_tracked: bool,
    pub returns_twice: bool,
    /// How far the call raises the stack pointer, or a tail call the return address.
    pub stack_shift: i32,
    /// Whether the callee may change `rbp`, and may take an argument in it.
    pub takes_rbp: bool,
    /// Whether an argument is in a vector register of more than 16 bytes.
    pub passes_wide: bool,
    /// The index of its plan, if it gets a record in the stack map.
    pub stack_map: Option<u32>,
}

impl Call {
    /// A call that follows the C convention.
    pub fn plain(callee: Option<Callee>) -> Self {
        Self {
            callee,
            kind: CallKind::Plain,
            postponed: Span::default(),
            may_return: true,
            may_unwind: true,
            is_tracked: true,
            returns_twice: false,
            stack_shift: 0,
            takes_rbp: false,
            passes_wide: false,
            stack_map: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(Reference),
    /// Through the symbol's entry in the global offset table.
    Table(Symbol),
    /// Through memory at this distance from the first operand.
    Loaded(i32),
}

/// One instruction of the processor. Its forms take the machine instruction's operands in order; the rest are implied.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Plain {
    pub mnemonic: Mnemonic,
    pub prefix: Option<Prefix>,
    pub forms: [Form; 4],
    pub address: Address,
    pub immediate: i64,
}

/// What AVX-512 adds to an instruction.
#[derive(Clone, Copy, PartialEq)]
pub struct Evex {
    pub mask: Option<Register>,
    /// Whether the lanes outside the mask are cleared. Otherwise they stay.
    pub zeroing: bool,
    pub rounding: Option<Rounding>,
    pub encoding: Option<Encoding>,
}

impl Evex {
    pub const NONE: Self = Self { mask: None, zeroing: false, rounding: None, encoding: None };
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    None,
    Operand(Size),
    /// A result and the input that it is tied to.
    Tied(Size),
    /// The instruction's first operand once more.
    Again(Size),
    Memory(Size),
    /// Memory whose index is a vector register of the second size.
    Lanes(Size, Size),
    Immediate,
    /// An immediate byte, of which an instruction may have two.
    Control(u8),
    Register(Register),
}

/// `base + index * scale + displacement`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Base,
    pub index: Option<Virtual>,
    pub scale: u8,
    pub displacement: i32,
    pub segment: Option<Register>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Base {
    None,
    Register(Virtual),
    /// A register that holds the thread pointer, plus the variable's offset from it.
    ThreadLocal(Virtual, Symbol),
    Slot(Slot),
    /// The function's own stack arguments.
    Incoming,
    /// The stack arguments of the next call.
    Outgoing,
    /// What was last allocated by [`MachineOp::DynamicAlloca`].
    Allocated,
    /// This and the following are relative to the instruction, and take no index.
    Symbol(Symbol, Modifier),
    Literal(u32),
    JumpTable(u32),
}

impl From<Base> for Address {
    #[inline]
    fn from(base: Base) -> Self {
        Self { base, index: None, scale: 1, displacement: 0, segment: None }
    }
}

impl From<Virtual> for Address {
    #[inline]
    fn from(register: Virtual) -> Self {
        Base::Register(register).into()
    }
}

impl Address {
    /// Displacements are kept far enough from the limits for a small `bytes` to fit.
    #[inline]
    pub fn plus(self, bytes: i32) -> Self {
        Self { displacement: self.displacement + bytes, ..self }
    }

    #[inline]
    pub fn takes_index(&self) -> bool {
        self.index.is_none() && !matches!(self.base, Base::Symbol(..) | Base::Literal(_) | Base::JumpTable(_))
    }
}

/// What the flags have to say for a comparison to hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Test {
    One(Condition),
    Both(Condition, Condition),
    Either(Condition, Condition),
}

impl Test {
    pub fn negated(self) -> Self {
        match self {
            Self::One(only) => Self::One(only.negated()),
            Self::Both(first, second) => Self::Either(first.negated(), second.negated()),
            Self::Either(first, second) => Self::Both(first.negated(), second.negated()),
        }
    }
}

/// The bytes of a constant in memory, which is aligned to its size.
pub type Literal = SmallVec<[u8; 16]>;

/// What a function needs besides its instructions and slots.
pub struct Needs {
    pub literals: Vec<Literal>,
    pub jump_tables: Vec<Vec<Block>>,
    /// The constants that calls put in their arguments' registers: the index of a machine op, and its one operand.
    pub postponed: Vec<(u32, Physical)>,
    /// Bytes of stack arguments, in the call that has most.
    pub outgoing: u64,
    /// The alignment that the caller's stack pointer is known to have, up to the psABI's.
    pub entry_align: Align,
    /// The alignment of the stack at calls; none if there are no calls.
    pub call_align: Option<Align>,
    /// Whether the stack pointer changes after the prologue.
    pub moves_stack: bool,
    /// Whether the stack pointer is the same at the start of each call, even if callees pop their arguments.
    pub has_fixed_size: bool,
    pub frame_pointer: bool,
    pub uses_x87: bool,
    pub linkage: Linkage,
    /// Whether it writes a trampoline, which usually lies on the stack.
    pub executes_stack: bool,
    /// The arguments of `llvm.localescape`.
    pub escaped: Vec<Slot>,
}

/// What the calling conventions ask of a function's entry and exits.
#[derive(Default)]
pub struct Linkage {
    /// The registers that it has to leave as it found them.
    pub preserved: RegisterSet,
    /// Whether it follows Microsoft's convention, which has no red zone, and whose unwinders restore vector registers.
    pub is_microsoft: bool,
    /// The bytes of arguments that it pops when it returns.
    pub popped: i32,
    /// By how many bytes a tail call's stack arguments exceed its own, at most.
    pub growth: i32,
    /// What goes beside the frame pointer, if there is one, to make Swift's extended frame record.
    pub async_context: Option<AsyncContext>,
    /// Whether it also saves the registers in which a landing pad gets its exception, for the unwinder to overwrite.
    pub saves_exception_registers: bool,
    /// Whether an argument may come in `rbp`.
    pub receives_rbp: bool,
    /// Whether a call [takes `rbp`](Call::takes_rbp).
    pub gives_rbp: bool,
    /// Whether a call pops its own arguments.
    pub has_popping_callee: bool,
}

#[derive(Clone, Copy)]
pub enum AsyncContext {
    /// The `swiftasync` parameter.
    Parameter,
    Null,
}

/// A function after instruction selection.
pub type Selected = bezoar_codegen::pipeline::Selected<MachineOp, Needs>;
