//! Inline assembly, as far as it is the same for all targets. A statement goes through three steps:
//!
//! 1. Before legalisation, [`simplify`] picks one alternative of its constraints, and gives its operands legal types.
//! 2. [`crate::select::inline_assembly`] makes it one machine instruction, whose operands the allocator sees.
//! 3. Once registers are known, [`Statement::text`] substitutes the operands into its template.

pub(crate) mod choice;
mod conversion;
mod edges;
mod simplification;
mod template;

use bezoar_asm::Expression;
use bezoar_ir::{Body, Constant, ConstantKind, ConstraintCode, ConstraintKind, Context, InlineAssembly, Type, Value};
pub use simplification::simplify;
use smallvec::SmallVec;

use crate::machine::{Block, Constraint, Function, Virtual};
use crate::registers::{Class, Physical, RegisterSet};

/// A target's constraint codes.
pub trait ConstraintCodes {
    /// The kinds of operand that `code` allows for a value of type `ty`; none if the code is unknown.
    fn operand_kinds(&self, code: ConstraintCode, ty: Type) -> SmallVec<[OperandKind; 4]>;

    /// How registers of `class` hold a value of type `ty`, if they can.
    fn carrier(&self, context: &Context, ty: Type, class: Class) -> Option<Carrier>;

    /// The allocated registers that a clobber names.
    fn clobbered(&self, name: &[u8]) -> RegisterSet;

    /// The allocated registers that an operand in this [`OperandKind::Special`] place takes.
    fn special_clobbers(&self, _number: u8) -> RegisterSet {
        RegisterSet::EMPTY
    }

    /// The registers that can take the second half of a [`Carrier::Pair`].
    fn second_halves(&self) -> RegisterSet {
        RegisterSet::EMPTY
    }
}

/// What a constraint code allows an operand to be.
#[derive(Clone, Copy)]
pub enum OperandKind {
    Register(Class),
    Among(RegisterSet),
    /// The second half of a pair goes to the next register.
    Fixed(Physical),
    /// The first of these registers, and the second for the second half of a pair.
    FixedPair([Physical; 2]),
    /// A place that the code around the statement may change, such as the flags, by the target's own number. As a part
    /// of the statement, the target moves the value there from a register of the class, or back.
    Special(Class, u8),
    /// The named register, or else any, of a bank that the allocator never touches. See [`Unallocated`].
    Unallocated {
        class: Class,
        bank: u8,
        named: Option<u8>,
    },
    Memory,
    /// The value is a pointer, and the template sees the memory there.
    Address,
    /// An integer that passes the test.
    Number(fn(i64) -> bool),
    /// An integer or an address that the linker knows.
    Constant,
    /// An address that the linker knows, even where a register is allowed too.
    Symbol,
}

impl OperandKind {
    fn class(self) -> Option<Class> {
        match self {
            Self::Register(class) | Self::Special(class, _) | Self::Unallocated { class, .. } => Some(class),
            Self::Among(set) => set.lowest().map(Physical::class),
            Self::Fixed(register) | Self::FixedPair([register, _]) => Some(register.class()),
            Self::Memory | Self::Address | Self::Number(_) | Self::Constant | Self::Symbol => None,
        }
    }
}

/// The legal type in which a value's bits reach a register.
#[derive(Clone, Copy)]
pub enum Carrier {
    One(Type),
    /// Two of this type, the low half first.
    Pair(Type),
}

/// An operand in a register that the allocator never touches. It is no operand of the machine instruction: the target
/// selects others that move it there before the statement, or back after it.
#[derive(Clone, Copy)]
pub struct Unallocated {
    /// The target's own number for a set of registers.
    pub bank: u8,
    /// The register that the constraint names, and the one that the target has chosen.
    pub named: Option<u8>,
    pub number: u8,
    /// Where the value comes from, or the result that it has to define.
    pub register: Virtual,
    pub ty: Type,
    pub is_output: bool,
    pub is_early_clobber: bool,
    /// For an input, the index of the output that it is tied to, among the unallocated operands.
    pub tie: Option<usize>,
}

/// A selected statement. `M` is the target's form of an address.
pub struct Statement<M> {
    pub(crate) callee: Constant,
    /// What `$0`, `$1` and so on stand for.
    pub arguments: Vec<Argument<M>>,
    pub unallocated: Vec<Unallocated>,
    /// What `${:uid}` stands for.
    pub(crate) unique: u64,
    /// Whether it is a `callbr` or an `invoke`, and so ends its block.
    pub jumps: bool,
}

/// An `operand` is an index among the machine instruction's.
#[derive(Clone, Copy)]
pub enum Argument<M> {
    Register {
        operand: usize,
        second: Option<usize>,
        ty: Type,
    },
    Special {
        number: u8,
        /// An input that is undefined has none, and leaves the place as it is. C's local register variables rely on that.
        operand: Option<usize>,
        ty: Type,
        is_output: bool,
    },
    Unallocated {
        bank: u8,
        number: u8,
        ty: Type,
    },
    /// The registers of the address start at `operand`.
    Memory {
        address: M,
        operand: usize,
        /// The same address as the linker knows it, if it does.
        constant: Option<Expression>,
    },
    Constant(Expression),
    Label(Block),
}

impl<M> Statement<M> {
    pub fn source<'a>(&self, context: &'a Context) -> &'a InlineAssembly {
        assembly(context, self.callee.into()).expect("a statement calls inline assembly")
    }
}

/// The inline assembly that `callee` is.
#[inline]
pub fn assembly(context: &Context, callee: Value) -> Option<&InlineAssembly> {
    match context.constant_kind(callee.as_constant().filter(|constant| constant.as_global().is_none())?) {
        ConstantKind::InlineAssembly(assembly) => Some(assembly),
        _ => None,
    }
}

/// What a statement names as its clobbers.
pub fn clobber_names<'a>(constraints: &[bezoar_ir::Constraint<'a>]) -> Vec<&'a [u8]> {
    let codes = constraints.iter().filter(|each| each.kind == ConstraintKind::Clobber).flat_map(|each| each.codes());
    codes.filter_map(|code| if let ConstraintCode::Named(name) = code { Some(name) } else { None }).collect()
}

/// The registers that a function's inline assembly names, as operands or as clobbers.
pub fn named_registers(context: &Context, body: &Body, function: &Function) -> RegisterSet {
    let is_assembly = |inst| body.as_call(context, inst).is_some_and(|call| assembly(context, call.callee).is_some());
    let mut named = RegisterSet::EMPTY;
    for (index, instruction) in
        function.instructions.iter().enumerate().filter(|(_, it)| it.origin.is_some_and(is_assembly))
    {
        named |= instruction.clobbers;
        for operand in function.operands(index) {
            if let Constraint::Fixed(register) = operand.constraint {
                named |= register;
            }
        }
    }
    named
}
