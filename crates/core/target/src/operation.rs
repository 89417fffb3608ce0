//! An opcode or an intrinsic, with its types and operands.

use bezoar_ir::{Align, Body, Context, Flags, Inst, Intrinsic, Op, Type, Value};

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
