//! Variadic arguments. They are all passed as the System V convention passes those that find no register. So the code
//! that a front end writes for `va_arg` works, and so does the host's `vprintf`.
//!
//! A `win64cc` function gets them as Microsoft's convention has it: each is a word, and the list points to the next.

use bezoar_ir::{AttributeList, Context, Convention, Inst, Op, TailKind, Type};

use crate::machine::Machine;
use crate::memory::State;
use crate::shape::ByValue;
use crate::stop::Result;
use crate::value::{Slot, Slots, TypedValue};

const LIST_SIZE: u64 = 24;
const STACK_AREA: u64 = 8;
/// The first two fields of a list, when all registers have been used up.
const USED_UP: u64 = 176 << 32 | 48;

fn alignment(context: &Context, ty: Type) -> u64 {
    context.abi_align(ty).bytes().max(8)
}

/// Whether Microsoft's convention passes the address of a copy.
fn is_indirect(context: &Context, ty: Type) -> bool {
    !ty.is_int() && (context.alloc_size(ty) > 8 || context.as_vector(ty).is_some())
}

impl Machine<'_> {
    fn has_microsoft_list(&self) -> bool {
        self.context.function(self.thread.frame().code.global).convention == Convention::WIN64
    }

    pub fn variadic_list_size(&self) -> u64 {
        if self.has_microsoft_list() { 8 } else { LIST_SIZE }
    }

    /// Like [`Self::pack_variadic`], for a `win64cc` function.
    pub fn pack_by_position(
        &mut self,
        arguments: &[TypedValue],
        first: usize,
        attributes: AttributeList,
    ) -> Result<Slot> {
        let (context, mut words) = (self.context, Vec::new());
        for (index, argument) in arguments.iter().enumerate().skip(first) {
            let is_copied = ByValue::of(context, context.parameter_attributes(attributes, index)).is_some();
            if is_copied || is_indirect(context, argument.ty) {
                let copy = self.pack_variadic(&arguments[..=index], index, attributes)?;
                words.push(TypedValue { value: argument.value, ty: Type::PTR, slots: Slots::from_elem(copy, 1) });
            } else if argument.ty.is_int() {
                let word =
                    |&slot| TypedValue { value: argument.value, ty: Type::I64, slots: Slots::from_elem(slot, 1) };
                words.extend(argument.slots.iter().map(word));
            } else {
                words.push(TypedValue { value: argument.value, ty: argument.ty, slots: argument.slots.clone() });
            }
        }
        self.pack_variadic(&words, 0, AttributeList::EMPTY)
    }

    fn next_by_position(&mut self, list: Slot, ty: Type) -> Result<Slots> {
        let (pointer, shape) = (self.process.shapes.of(Type::PTR), self.process.shapes.of(ty));
        let (next, is_indirect) = (self.load(list, pointer, 1)?[0], is_indirect(self.context, ty));
        let size = if is_indirect { 8 } else { self.context.store_size(ty).next_multiple_of(8) };
        self.store(list, pointer, 1, &[next.offset(size)])?;
        let own = if is_indirect { self.load(next, pointer, 1)?[0] } else { next };
        self.load(own, shape, 1)
    }

    /// Writes the arguments from `first` on to the stack.
    pub fn pack_variadic(&mut self, arguments: &[TypedValue], first: usize, attributes: AttributeList) -> Result<Slot> {
        let context = self.context;
        let (mut size, mut align) = (0u64, 64);
        let mut layout = Vec::new();
        for (index, argument) in arguments.iter().enumerate().skip(first) {
            let copied = ByValue::of(context, context.parameter_attributes(attributes, index));
            let own = copied.unwrap_or_else(|| ByValue {
                size: context.alloc_size(argument.ty),
                align: alignment(context, argument.ty),
            });
            let offset = size.next_multiple_of(own.align);
            layout.push((argument, offset, copied));
            size = offset.saturating_add(own.size).min(1 << 48).next_multiple_of(8);
            align = align.max(own.align);
        }
        let area = self.stack_object(size, align, State::Live)?;
        for (argument, offset, copied) in layout {
            let shape = self.process.shapes.of(argument.ty);
            match copied {
                Some(copied) => self.copy(area.offset(offset), argument.slots[0], copied.size)?,
                None => self.store(area.offset(offset), shape, 1, &argument.slots)?,
            }
        }
        Ok(area)
    }

    /// Whether `inst`, in the top frame, is a `musttail` call that passes on that frame's variadic arguments.
    pub fn forwards_variadic(&self, inst: Inst) -> bool {
        let Op::Call(site, TailKind::MustTail) = self.thread.body().op(inst) else { return false };
        self.context.signature(self.context.call_site_data(site).ty).variadic
    }

    /// Where the top frame's variadic arguments are.
    pub fn variadic_area(&mut self) -> Slot {
        let slots = &self.thread.frame().code.parameter_slots;
        self.read(*slots.last().expect("a frame has a slot for its variadic arguments"))
    }

    pub fn start_variadic(&mut self, list: Slot) -> Result {
        let area = self.variadic_area();
        if self.has_microsoft_list() {
            let pointer = self.process.shapes.of(Type::PTR);
            return self.store(list, pointer, 1, &[area]);
        }
        let shape = self.process.shapes.of(self.context.array_type(Type::PTR, 3));
        self.store(list, shape, 1, &[Slot::number(USED_UP), area, Slot::default()])
    }

    pub fn next_variadic_argument(&mut self, list: Slot, ty: Type) -> Result<Slots> {
        if self.has_microsoft_list() {
            return self.next_by_position(list, ty);
        }
        let (pointer, shape) = (self.process.shapes.of(Type::PTR), self.process.shapes.of(ty));
        let next = self.load(list.offset(STACK_AREA), pointer, 1)?[0];
        let own = next.offset(next.bits.wrapping_neg() % alignment(self.context, ty));
        self.store(
            list.offset(STACK_AREA),
            pointer,
            1,
            &[own.offset(self.context.alloc_size(ty).next_multiple_of(8))],
        )?;
        self.load(own, shape, 1)
    }
}
