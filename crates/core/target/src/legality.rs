//! Which types and operations a target's instruction selector takes as they are. The legaliser expands the rest.

use std::any::Any;

use bezoar_ir::{Align, Body, Context, Flags, FloatKind, Inst, Intrinsic, Op, Type, Value};

use crate::CostTable;

/// What a subtarget has beyond the core that every target has. On legal scalar types, that core is:
///
/// - branches, `switch`, `phi`, `select`, `freeze`, calls, `alloca`, `getelementptr` and plain loads and stores;
/// - integer arithmetic but for division (on `i1` only `and`, `or` and `xor`), `icmp`, and casts among integers
///   and pointers.
pub trait LegalOperations: CostTable + Any + Send + Sync {
    fn legal_types(&self) -> LegalTypes;

    /// Whether the selector takes an operation outside the core. All of its types are legal.
    fn supports(&self, context: &Context, operation: &Operation<'_>) -> bool;
}

/// The types that a target's registers hold. Pointers and `i1` always have one.
#[derive(Clone, Copy, Debug)]
pub struct LegalTypes {
    /// The width of the widest integer. Every power of two from 8 to this is legal.
    pub word: u32,
    /// The floats that can at least be loaded, stored, chosen between and passed. Others travel as integers.
    pub floats: &'static [FloatKind],
    /// The width of the narrowest vector, or 0. Only a little-endian target may have vectors.
    pub vector: u32,
    /// Every power of two from there to this is the width of a vector too. Where there are several, the selector has
    /// to take the shuffles that give a half of a vector, and that join two halves.
    pub widest_vector: u32,
}

/// An opcode or an intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Also a call of one of a target's own intrinsics.
    Op(Op),
    /// The operands are the arguments.
    Intrinsic(Intrinsic),
}

impl From<Op> for Action {
    #[inline]
    fn from(op: Op) -> Self {
        Self::Op(op)
    }
}

impl From<Intrinsic> for Action {
    #[inline]
    fn from(intrinsic: Intrinsic) -> Self {
        Self::Intrinsic(intrinsic)
    }
}

/// An instruction, or one that a pass or an expansion would like to add.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    pub action: Action,
    pub flags: Flags,
    /// The type of the result.
    pub ty: Type,
    /// The type of the first operand; `void` if there is none.
    pub input: Type,
    /// For an intrinsic, the same for the second.
    pub second: Type,
    pub operands: &'a [Value],
    /// Whether this is an `atomicrmw` whose result is known to have no use.
    pub unused: bool,
    /// For an intrinsic, the least alignment that is stated for its pointers.
    pub align: Align,
}

impl<'a> Operation<'a> {
    #[inline]
    pub fn new(context: &Context, body: &Body, action: Action, ty: Type, operands: &'a [Value]) -> Self {
        let input = operands.first().map_or(Type::VOID, |&first| body.type_of(context, first));
        let second = match (action, operands) {
            (Action::Intrinsic(_), &[_, second, ..]) => body.type_of(context, second),
            _ => Type::VOID,
        };
        Self { action, flags: Flags::empty(), ty, input, second, operands, unused: false, align: Align::ONE }
    }

    /// What `inst` does. The caller lends the operands, so that it can keep the body to itself.
    #[inline]
    pub fn of(context: &Context, body: &Body, inst: Inst, operands: &'a [Value]) -> Self {
        let data = &body[inst];
        let (action, operands) = match (data.op, body.intrinsic(context, inst)) {
            (Op::Call(..), Some(intrinsic)) if intrinsic != Intrinsic::Other => (intrinsic.into(), &operands[1..]),
            (op, _) => (op.into(), operands),
        };
        let stated = |index| {
            context.parameter_attributes(context.call_site_data(data.op.call_site()?).attributes, index).align()
        };
        let pointers = (0..operands.len().min(2)).filter(|&index| body.type_of(context, operands[index]).is_pointer());
        let align = match action {
            Action::Intrinsic(_) => pointers.map(stated).min().flatten(),
            Action::Op(_) => None,
        };
        Self {
            flags: data.flags,
            align: align.unwrap_or(Align::ONE),
            ..Self::new(context, body, action, data.ty, operands)
        }
    }

    /// The same action, with the flags that do not depend on the operands.
    #[inline]
    pub fn with_operands<'o>(&self, context: &Context, body: &Body, ty: Type, operands: &'o [Value]) -> Operation<'o> {
        Operation {
            flags: self.flags & Flags::FAST,
            unused: self.unused,
            align: self.align,
            ..Operation::new(context, body, self.action, ty, operands)
        }
    }

    /// The first `N` operands.
    #[inline]
    pub fn first<const N: usize>(&self) -> [Value; N] {
        *self.operands.first_chunk().expect("the operation has that many operands")
    }
}
