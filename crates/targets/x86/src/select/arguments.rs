//! How the selector writes an instruction, and how a value becomes one of its arguments.

use crate::asm::{Prefix, Register};
use bezoar_codegen::machine::Role;
use bezoar_codegen::registers::Physical;
use bezoar_ir::ConstantKind;

use super::prelude::*;
use crate::Features;
use crate::machine_op::{Form, Plain};
use crate::registers::size_in;

#[derive(Clone, Copy)]
pub enum Argument {
    Read(Virtual, Size),
    /// Read from a register or from the slot that it was spilled to.
    Anywhere(Virtual, Size),
    /// An input that shares its register with no result.
    LateRead(Virtual, Size),
    Write(Virtual, Size),
    /// The result, and the input that it overwrites.
    Modify(Virtual, Virtual, Size),
    /// The first argument's register once more.
    Again(Size),
    Memory(Address, Size),
    /// Memory of the first size at each of the addresses that an index of the second size gives. No result shares its
    /// register with the index.
    Lanes(Address, Size, Size),
    Immediate(i64),
    /// An immediate byte, of which an instruction may have two.
    Control(u8),
    /// A register that is not allocated.
    Named(Register),
    ReadFrom(Virtual, Physical, Size),
    /// An input that the instruction does not name. These and the following come last.
    ImpliedRead(Virtual, Physical),
    ImpliedWrite(Virtual, Physical),
}

/// The size to compute at where the upper bits do not matter. Writing less than 32 bits merges with the old value.
#[inline]
pub fn widened(size: Size) -> Size {
    if matches!(size, Byte | Word) { Dword } else { size }
}

/// Writing instructions.
impl Selector<'_> {
    #[inline]
    pub(super) fn emit<const N: usize>(&mut self, mnemonic: Mnemonic, arguments: [Argument; N]) {
        self.emit_with(None, mnemonic, &arguments);
    }

    pub(super) fn emit_with(&mut self, prefix: Option<Prefix>, mnemonic: Mnemonic, arguments: &[Argument]) {
        if self.features.contains(Features::AVX) && prefix.is_none() {
            return self.emit_vex(mnemonic, arguments);
        }
        let plain = self.plain(prefix, mnemonic, arguments);
        self.push(MachineOp::Plain(plain), RegisterSet::EMPTY);
    }

    /// Adds the operands of an instruction, which is to be pushed next.
    #[inline(always)]
    pub(super) fn plain(&mut self, prefix: Option<Prefix>, mnemonic: Mnemonic, arguments: &[Argument]) -> Plain {
        let mut plain = Plain { mnemonic, prefix, forms: [Form::None; 4], address: Base::None.into(), immediate: 0 };
        for (index, &argument) in arguments.iter().enumerate() {
            let form = self.add_argument(argument, &mut plain);
            if !matches!(form, Form::None) {
                plain.forms[index] = form;
            }
        }
        plain
    }

    #[inline(always)]
    fn add_argument(&mut self, argument: Argument, plain: &mut Plain) -> Form {
        let (operand, form) = match argument {
            Read(register, size) => (Operand::read(register, Constraint::Register), Form::Operand(size)),
            // Few instructions take sixteen bytes from a slot that is not aligned.
            Anywhere(register, Xmmword) if self.needs.entry_align < Self::STACK_ALIGN => {
                (Operand::read(register, Constraint::Register), Form::Operand(Xmmword))
            }
            Anywhere(register, size) => (Operand::read(register, Constraint::Anywhere), Form::Operand(size)),
            Write(register, size) => (Operand::write(register, Constraint::Register), Form::Operand(size)),
            LateRead(register, size) => {
                (Operand { register, role: Role::LateRead, constraint: Constraint::Register }, Form::Operand(size))
            }
            ReadFrom(register, fixed, size) => (Operand::read(register, Constraint::Fixed(fixed)), Form::Operand(size)),
            ImpliedRead(register, fixed) => (Operand::read(register, Constraint::Fixed(fixed)), Form::None),
            ImpliedWrite(register, fixed) => (Operand::write(register, Constraint::Fixed(fixed)), Form::None),
            Modify(result, input, size) => {
                self.tie(result, input);
                return Form::Tied(size);
            }
            Lanes(address, size, index_size) => {
                self.read_address(address, Role::LateRead);
                plain.address = address;
                return Form::Lanes(size, index_size);
            }
            Memory(address, size) => {
                self.read_address(address, Role::Read);
                plain.address = address;
                return Form::Memory(size);
            }
            Immediate(value) => {
                plain.immediate = value;
                return Form::Immediate;
            }
            Control(byte) => return Form::Control(byte),
            Again(size) => return Form::Again(size),
            Named(register) => return Form::Register(register),
        };
        self.operand(operand);
        form
    }

    /// Adds the operands of a result that overwrites `input`.
    #[inline]
    pub(super) fn tie(&mut self, result: Virtual, input: Virtual) {
        let input_index = self.operand_count() as u8 + 1;
        self.operand(Operand::write(result, Constraint::Tied(input_index)));
        self.operand(Operand::read(input, Constraint::Register));
    }

    /// Adds the operands that an address takes.
    #[inline]
    pub(super) fn read_address(&mut self, address: Address, role: Role) {
        if let Base::Register(register) | Base::ThreadLocal(register, _) = address.base {
            self.operand(Operand { register, role, constraint: Constraint::Register });
        }
        if let Base::Slot(slot) = address.base {
            self.function.frame.slots[slot].uses += u32::from(self.optimise);
        }
        if let Some(register) = address.index {
            self.operand(Operand { register, role, constraint: Constraint::Register });
        }
    }

    /// An instruction that computes a new register from `source` alone.
    #[inline]
    pub(super) fn produce(&mut self, mnemonic: Mnemonic, class: Class, size: Size, source: Argument) -> Virtual {
        let result = self.temporary(class);
        self.emit(mnemonic, [Write(result, size), source]);
        result
    }

    /// A two-address instruction on `left` and `right`.
    #[inline]
    pub(super) fn combine(&mut self, mnemonic: Mnemonic, size: Size, left: Virtual, right: Argument) -> Virtual {
        let result = self.temporary_like(left);
        self.emit(mnemonic, [Modify(result, left, size), right]);
        result
    }

    /// An instruction that changes its only operand.
    pub(super) fn change(&mut self, mnemonic: Mnemonic, size: Size, input: Virtual) -> Virtual {
        let result = self.temporary_like(input);
        self.emit(mnemonic, [Modify(result, input, size)]);
        result
    }

    #[inline]
    pub(super) fn temporary_like(&mut self, like: Virtual) -> Virtual {
        let class = self.class(like);
        self.temporary(class)
    }
}

/// Values as arguments.
impl Selector<'_> {
    #[inline]
    pub(super) fn size(&self, value: Value) -> Size {
        self.size_of(self.type_of(value))
    }

    #[inline]
    pub(super) fn size_of(&self, ty: Type) -> Size {
        size_in(self.context, ty)
    }

    /// The bits of a scalar constant, extended by their sign unless they are an `i1`.
    #[inline]
    pub(super) fn bits(&self, value: Value) -> Option<i64> {
        let constant = value.as_constant().filter(|constant| constant.as_global().is_none())?;
        let ty = self.context.constant_type(constant);
        if let Some(number) = self.context.as_i64(constant) {
            return Some(if ty == Type::I1 { number & 1 } else { number });
        }
        let unused = 64u32.checked_sub(8 * self.size_of(ty).bytes())?;
        match self.context.constant_kind(constant) {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => Some(0),
            ConstantKind::Float(bits) => Some((bits as i64) << unused >> unused),
            _ => None,
        }
    }

    /// A constant that fits an instruction.
    #[inline]
    pub(super) fn immediate(&self, value: Value) -> Option<i64> {
        self.bits(value).filter(|&bits| i32::try_from(bits).is_ok())
    }

    /// An integer as an immediate, memory or a register, of which `size` will be read.
    #[inline]
    pub(super) fn source(&mut self, value: Value, size: Size) -> Argument {
        match self.immediate(value) {
            Some(bits) => Immediate(bits),
            None => self.register_or_memory(value, size),
        }
    }

    /// A value as memory or a register, of which `size` will be read.
    #[inline]
    pub(super) fn register_or_memory(&mut self, value: Value, size: Size) -> Argument {
        match self.folded(value, size) {
            Some(address) => Memory(address, size),
            None => Anywhere(self.register(value), size),
        }
    }

    /// An integer as an immediate or a register, beside an argument that may be in memory.
    #[inline]
    pub(super) fn direct(&mut self, value: Value, size: Size) -> Argument {
        match self.immediate(value) {
            Some(bits) => Immediate(bits),
            None => Read(self.register(value), size),
        }
    }

    /// Where the current instruction can read `size` bytes of `value` from memory, instead of from a register.
    #[inline]
    pub(super) fn folded(&mut self, value: Value, size: Size) -> Option<Address> {
        if let Some(constant) = value.as_constant() {
            return self.float_literal(constant, size);
        }
        let load = self.operand_load(value, size)?;
        Some(self.address(self.body.operands(load)[0]))
    }

    /// The load that gives `value`, if an operand of `size` in memory can stand for it.
    #[inline]
    fn operand_load(&self, value: Value, size: Size) -> Option<Inst> {
        let (load, access) = self.foldable_load(self.unwrapped(value))?;
        let is_aligned = size != Xmmword || access.align.bytes() >= 16 || self.features.contains(Features::AVX);
        (is_aligned && size.bytes() <= self.size(value).bytes() && self.size(value) != Tbyte).then_some(load)
    }

    /// Looks through the bitcasts and freezes of a vector that only the current instruction needs. They take no code.
    #[inline]
    pub(super) fn unwrapped(&self, mut value: Value) -> Value {
        while let Some((inst, Op::Cast(CastOp::BitCast) | Op::Freeze)) = self.definition(value)
            && let inner = self.body.operands(inst)[0]
            && [value, inner].into_iter().all(|side| self.type_of(side).is_composite())
            && self.exclusive(value).is_some()
        {
            value = inner;
        }
        value
    }

    /// The operands of a commutative operation, with the better one to overwrite on the left.
    #[inline]
    pub(super) fn commuted(&self, left: Value, right: Value) -> (Value, Value) {
        let preference = |value: Value| match self.definition(value) {
            None if value.as_constant().is_some() => 0,
            _ if self.operand_load(value, self.size(value)).is_some() => 1,
            Some((inst, Op::Phi)) if self.is_carried(inst) => 5,
            Some((inst, Op::Phi)) if self.has_one_use(inst) => 4,
            Some((inst, _)) if self.has_one_use(inst) && self.is_local(inst) => 3,
            _ => 2,
        };
        if preference(right) > preference(left) { (right, left) } else { (left, right) }
    }
}
