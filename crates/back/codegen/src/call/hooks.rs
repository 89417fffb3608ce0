//! What the lowering of calls asks of a target.

use bezoar_ir::{Align, Attributes, Call, Result, Type, Value};
use smallvec::SmallVec;

use super::assignment::Abi;
use super::state::{Binding, Bindings, CallSite, CallState, MachineCall, StackAddress};
use crate::machine::Virtual;
use crate::select::Select;

/// The instructions that a target supplies for calls. It needs those with a default only if its tables lead to them.
pub trait CallLowering<'a>: Select<'a> {
    type Abi: Abi;

    fn abi(&self) -> Self::Abi;

    fn call_state(&mut self) -> &mut CallState;

    /// A register with the integer `value`, extended as `signext` or `zeroext` asks.
    fn extend_argument(&mut self, value: Value, is_signed: bool) -> Virtual;

    /// Whether an `i1` that is `zeroext` has to be extended beyond a byte when it is returned.
    const EXTENDS_RETURNED_BOOL: bool = true;

    /// Offers the target to have the call instruction make an argument itself, once the others are in their registers.
    /// The argument has just been selected. Returns whether the target will.
    fn postpone(&mut self, _: &CallSite<'a>, _: Binding) -> bool {
        false
    }

    /// Clears all but the lowest bit.
    fn mask_bool(&mut self, value: Virtual) -> Virtual;

    fn load_argument(&mut self, ty: Type, from: StackAddress) -> Virtual;

    /// Stores a value on the stack. Garbage may follow it, up to the size of a slot.
    fn store_argument(&mut self, value: Virtual, ty: Type, to: StackAddress);

    /// The instruction for a call, once its `arguments` are ready. An indirect call adds the callee as its first
    /// operand, and the arguments and results follow.
    fn call_instruction(&mut self, site: &CallSite<'a>, arguments: &[Binding]) -> Result<MachineCall<Self::MachineOp>>;

    /// Pushes the instruction that defines the argument registers, whose operands have been added.
    fn emit_entry(&mut self);

    /// Pushes the instruction that returns, with `results` as its operands.
    fn emit_return(&mut self, results: &[Binding]);

    /// Whether the target has a reason of its own not to turn a call into a jump.
    fn forbids_tail_call(&self, _: &CallSite<'a>) -> bool {
        false
    }

    /// Whether a callee is believed to extend its result as the call's attributes say.
    fn trusts_result_extension(&self, _: &Call<'_>) -> bool {
        true
    }

    /// Copies the `size` bytes behind a `byval` pointer to `to`. Adds those that go in registers to the bindings.
    fn pass_by_value(&mut self, _pointer: Value, _to: StackAddress, _size: u32, _: &mut Bindings) {
        unreachable!("the target passes `byval` arguments as pointers")
    }

    /// The address of the `size` bytes of a `byval` parameter.
    fn receive_by_value(&mut self, _from: StackAddress, _size: u32, _: &Attributes) -> Virtual {
        unreachable!("the target passes `byval` arguments as pointers")
    }

    /// The address of new room in the frame.
    fn room_for_copy(&mut self, _size: u64, _: Align) -> Virtual {
        unreachable!("the target passes no addresses of copies")
    }

    /// Copies the stack arguments of a tail call into place.
    fn copy_arguments(&mut self, _to: StackAddress, _from: StackAddress, _size: u32) {
        unreachable!("the target has no tail calls")
    }

    /// The number that [`Variadic::CountingFloats`](super::Variadic::CountingFloats) passes.
    fn float_count(&mut self, _count: usize) -> Virtual {
        unreachable!("the target counts no floats")
    }

    /// The bits of a float as words, in the order that they have in memory.
    fn float_to_words(&mut self, _: Virtual, _: Type) -> SmallVec<[Virtual; 2]> {
        unreachable!("the target passes no floats in integer registers")
    }

    fn words_to_float(&mut self, _: &[Virtual]) -> Virtual {
        unreachable!("the target passes no floats in integer registers")
    }

    /// A register with the `float`s `lower` and `upper` in its halves.
    fn pack_floats(&mut self, _lower: Virtual, _upper: Virtual) -> Virtual {
        unreachable!("the target packs no floats")
    }

    fn upper_float(&mut self, _both: Virtual) -> Virtual {
        unreachable!("the target packs no floats")
    }

    fn push_register_stack(&mut self, _: Virtual, _: Type) {
        unreachable!("the target has no register stack")
    }

    fn pop_register_stack(&mut self, _: Type) -> Virtual {
        unreachable!("the target has no register stack")
    }
}
