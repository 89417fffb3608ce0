//! What the lowering of calls knows about a function and about each of its calls.

use bezoar_ir::{AttributeKind, AttributeList, Attributes, Call, Context, Convention, Global, Inst, Result, Value};
use bezoar_legalise::Legalised;
use smallvec::SmallVec;

use super::assignment::{Abi, Argument, Assignment, Locations, assign};
use super::convention::{CallingConvention, StructReturn, Variadic};
use crate::frame::Slot;
use crate::machine::{Constraint, Operand, Virtual};
use crate::registers::{Physical, RegisterSet};
use crate::select::Selection;

/// A value, and the register that it is passed in.
pub type Binding = (Virtual, Physical);
pub type Bindings = SmallVec<[Binding; 8]>;

/// A block of stack arguments.
#[derive(Clone, Copy)]
pub enum Area {
    /// The function's own.
    Incoming,
    /// Those of the next call.
    Outgoing,
    Slot(Slot),
    /// Those that a register points to.
    Register(Virtual),
}

#[derive(Clone, Copy)]
pub struct StackAddress {
    pub area: Area,
    pub offset: i32,
}

impl Area {
    #[inline]
    pub fn at(self, offset: i32) -> StackAddress {
        StackAddress { area: self, offset }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    Plain,
    Invoke,
    Tail,
}

/// A call of a function, with its arguments assigned.
pub struct CallSite<'a> {
    pub inst: Inst,
    pub call: Call<'a>,
    pub kind: CallKind,
    pub convention: &'static CallingConvention,
    pub assignment: Assignment,
    pub(super) arguments: SmallVec<[Argument<'a>; 8]>,
    pub(super) is_variadic: bool,
}

impl<'a> CallSite<'a> {
    #[inline]
    pub(super) fn new<P>(
        selection: &Selection<'a, P>,
        abi: &impl Abi,
        inst: Inst,
        call: Call<'a>,
        kind: CallKind,
    ) -> Result<Self> {
        let context = selection.context;
        let signature = context.signature(call.site.ty);
        let convention = abi.convention(call.site.convention, signature.variadic)?;
        let declared = call.callee_attributes(context);
        let mut arguments = SmallVec::<[Argument<'a>; 8]>::new();
        for (index, &value) in call.arguments.iter().enumerate() {
            let attributes = passing_attributes(context, call.site.attributes, declared, index);
            arguments.push(Argument { ty: selection.type_of(value), attributes });
        }
        let assignment = assign(context, abi, convention, &arguments, signature.parameters.len())?;
        Ok(Self { inst, call, kind, convention, assignment, arguments, is_variadic: signature.variadic })
    }
}

/// The attributes that say how an argument is passed: the callee's, if the call is silent about that.
#[inline]
fn passing_attributes(context: &Context, stated: AttributeList, declared: AttributeList, index: usize) -> &Attributes {
    use AttributeKind::*;
    let matters = |it: &Attributes| [ZeroExt, SignExt, ByVal, Nest, StructRet].into_iter().any(|kind| it.has(kind));
    let [stated, declared] = [stated, declared].map(|list| context.parameter_attributes(list, index));
    if matters(declared) && !matters(stated) { declared } else { stated }
}

/// A target's instruction for a call.
pub struct MachineCall<Op> {
    pub op: Op,
    /// What it destroys even if its convention says otherwise.
    pub also_clobbers: RegisterSet,
}

impl<Op> From<Op> for MachineCall<Op> {
    fn from(op: Op) -> Self {
        Self { op, also_clobbers: RegisterSet::EMPTY }
    }
}

/// The values that cross one call or return in one direction.
#[derive(Clone)]
pub(super) struct Transfer {
    pub convention: &'static CallingConvention,
    /// Where those are that have no register.
    pub area: Area,
    pub bindings: Bindings,
}

/// Where a call has left its result.
#[derive(Clone)]
pub(super) struct Returned {
    pub locations: Locations,
    pub transfer: Transfer,
    /// The list whose result attributes hold for it.
    pub attributes: AttributeList,
}

/// What the lowering of calls knows about the function that is being selected.
pub struct CallState {
    pub convention: &'static CallingConvention,
    /// The locations of its named parameters.
    pub parameters: Assignment,
    /// The registers that may hold variadic arguments, once something has asked to keep them.
    pub variadic_registers: Bindings,
    pub(super) convention_id: Convention,
    pub(super) signature: Legalised,
    /// The parameter that points to its result, if it also has to return that pointer.
    pub(super) returned_pointer: Option<Value>,
    /// Where its calls put their stack arguments, if a register points to those.
    pub(super) outgoing_slot: Option<Slot>,
    /// The result of the `invoke` that was selected last.
    pub(super) invoked: Option<Returned>,
}

impl CallState {
    pub fn new(context: &Context, abi: &impl Abi, function: Global, signature: Legalised) -> Result<Self> {
        let (ty, convention_id) = (context.signature(signature.ty), context.function(function).convention);
        let convention = abi.convention(convention_id, ty.variadic)?;
        let attributes = |index| context.parameter_attributes(signature.attributes, index);
        let parameters: SmallVec<[Argument<'_>; 8]> = ty
            .parameters
            .iter()
            .enumerate()
            .map(|(index, &ty)| Argument { ty, attributes: attributes(index) })
            .collect();
        let returned_pointer = match convention.struct_return {
            StructReturn::ArgumentAndResult => {
                parameters.iter().take(2).position(|parameter| parameter.attributes.has(AttributeKind::StructRet))
            }
            _ => None,
        };
        Ok(Self {
            convention,
            parameters: assign(context, abi, convention, &parameters, parameters.len())?,
            variadic_registers: Bindings::new(),
            convention_id,
            signature,
            returned_pointer: returned_pointer.map(|index| Value::parameter(index as u32)),
            outgoing_slot: None,
            invoked: None,
        })
    }

    /// The argument registers that no named parameter took, and the one that counts the floats among them.
    pub(super) fn unnamed_registers(&self) -> SmallVec<[Physical; 16]> {
        let counter = match self.convention.variadic {
            Variadic::CountingFloats(register) => Some(register),
            Variadic::LikeNamed | Variadic::OnStack => None,
        };
        let all = self.convention.arguments.integer.iter().chain(self.convention.arguments.float).copied();
        all.filter(|&register| !self.parameters.used.contains(register) && Some(register) != counter)
            .chain(counter)
            .collect()
    }
}

impl<P> Selection<'_, P> {
    /// Makes the next instruction read each value from its register.
    #[inline]
    pub fn read_bindings(&mut self, bindings: &[Binding]) {
        for &(value, register) in bindings {
            self.operand(Operand::read(value, Constraint::Fixed(register)));
        }
    }
}
