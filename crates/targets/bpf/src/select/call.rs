//! Calls of helpers, of the kernel's functions and of our own; parameters and results.
//!
//! A function with too many arguments gets, in its last register, the address of the rest in its caller's frame.

use bezoar_codegen::frame::SlotKind;
use bezoar_codegen::inline_asm::assembly;
use bezoar_ir::{Align, AttributeKind, Attributes, Call, ConstantKind, Intrinsic};

use super::prelude::*;
use crate::machine_op::{Address, Base};

pub const ARGUMENT_REGISTERS: usize = 5;
const CLOBBERED: RegisterSet = RegisterSet::first(Class::Integer, 6);

/// How many of so many arguments are in registers themselves.
fn in_registers(count: usize) -> usize {
    if count > ARGUMENT_REGISTERS { ARGUMENT_REGISTERS - 1 } else { count }
}

fn word(class: u8) -> Instruction {
    Instruction::new(class | MEMORY | size_code(64), 0, 0)
}

impl<'a> Selector<'a> {
    pub(super) fn receive_parameters(&mut self) {
        let count = self.body.parameters.len();
        let registers: Vec<Virtual> =
            (0..count.min(ARGUMENT_REGISTERS)).map(|_| self.temporary(Class::Integer)).collect();
        self.emit(
            Payload::Nothing,
            registers.iter().zip(1..).map(|(&value, number)| Operand::write(value, fixed(number))),
        );
        for index in 0..count {
            let parameter = self.parameter(index);
            if !self.is_demanded(parameter) {
                continue;
            }
            let value = match index.checked_sub(in_registers(count)) {
                None => registers[index],
                Some(later) => {
                    let address = Address {
                        base: Base::Register(registers[ARGUMENT_REGISTERS - 1]),
                        offset: 8 * later.min(64) as i16,
                    };
                    self.load_from(address, None, word(LOAD_REGISTER))
                }
            };
            let value = self.received(
                value,
                self.body.parameters[index],
                self.context.parameter_attributes(self.signature.attributes, index),
            );
            self.alias(parameter, value);
        }
    }

    fn received(&mut self, value: Virtual, ty: Type, attributes: &Attributes) -> Virtual {
        let is_loose = ty == Type::I1 && !attributes.has(AttributeKind::ZeroExt);
        if is_loose { self.lowest_bit(value) } else { value }
    }

    fn passed(&mut self, value: Value, attributes: &Attributes) -> Virtual {
        match (attributes.has(AttributeKind::SignExt), attributes.has(AttributeKind::ZeroExt)) {
            (false, false) => self.register(value),
            (is_signed, _) => {
                let source = self.extended_source(value, is_signed, false);
                self.in_register(source, false)
            }
        }
    }

    /// A function without a result still sets one, as the verifier objects to a stack address that was left there.
    pub(super) fn leave(&mut self, result: Option<Value>) {
        let attributes = self.context.result_attributes(self.signature.attributes);
        let value = match result {
            Some(result) if self.type_of(result).is_composite() => self.field(result, 0),
            Some(result) => self.passed(result, attributes),
            None => self.number(0),
        };
        self.emit(Payload::Plain(Instruction::new(JUMP | EXIT, 0, 0)), [Operand::read(value, fixed(0))]);
    }

    pub(super) fn any_call(&mut self, inst: Inst) -> Result<Option<Virtual>> {
        let call = self.body.as_call(self.context, inst).expect("the instruction is a call");
        if let Some(intrinsic) = call.intrinsic(self.context) {
            return self.intrinsic(inst, intrinsic, call);
        } else if assembly(self.context, call.callee).is_some() {
            return self.assembly(inst).map(|()| None);
        } else if matches!(self.body.op(inst), Op::Call(_, bezoar_ir::TailKind::MustTail)) {
            return Err(Error::unsupported("BPF cannot jump to a function").with_help("use the helper `bpf_tail_call`"));
        }
        let instruction = self.callee(call)?;
        let attributes =
            |index| self.selection.context.parameter_attributes(self.passing_attributes(&call, index), index);
        let attributes: Vec<_> = (0..call.arguments.len()).map(attributes).collect();
        let (early, late) = call.arguments.split_at(in_registers(call.arguments.len()));
        let block = (!late.is_empty()).then(|| self.pass_in_memory(late, &attributes[early.len()..]));
        let values: Vec<_> = early
            .iter()
            .zip(attributes)
            .map(|(&value, attributes)| self.passed(value, attributes))
            .chain(block)
            .collect();
        let result = self
            .call(instruction, values.into_iter().zip(1..).map(|(value, number)| Operand::read(value, fixed(number))));
        if self.body[inst].ty.is_composite() {
            let field = self.field_result(inst, 0);
            let value = self.received(
                result,
                self.context.element_type(self.body[inst].ty, 0).unwrap_or(Type::I64),
                &Attributes::default(),
            );
            self.alias(field, value);
        }
        let is_wanted = self.is_demanded(self.result(inst));
        Ok(is_wanted.then(|| {
            let is_believed = crate::extension::is_own_function(self.context, call.callee);
            let list = if is_believed { call.site.attributes } else { Default::default() };
            self.received(result, self.body[inst].ty, self.selection.context.result_attributes(list))
        }))
    }

    fn call(&mut self, instruction: Instruction, arguments: impl Iterator<Item = Operand>) -> Virtual {
        let result = self.temporary(Class::Integer);
        arguments.chain([Operand::write(result, fixed(0))]).for_each(|operand| self.operand(operand));
        self.push(Payload::Plain(instruction), CLOBBERED - Physical::new(Class::Integer, 0));
        result
    }

    fn pass_in_memory(&mut self, values: &[Value], attributes: &[&Attributes]) -> Virtual {
        let frame = &mut self.selection.function.frame;
        let slot = *self.outgoing.get_or_insert_with(|| frame.new_slot(0, Align::at_least(8), SlotKind::Variable));
        frame.slots[slot].size = frame.slots[slot].size.max(8 * values.len() as u64);
        for (index, (&value, &attributes)) in values.iter().zip(attributes).enumerate() {
            let value = self.passed(value, attributes);
            self.store_to(
                Address { base: Base::Slot(slot), offset: 8 * index.min(64) as i16 },
                None,
                word(STORE_REGISTER),
                value,
            );
        }
        self.slot_address(slot)
    }

    fn callee(&self, call: Call<'_>) -> Result<Instruction> {
        let global = call.callee.as_global();
        if call.arguments.len() > ARGUMENT_REGISTERS
            && global.is_none_or(|global| self.context.globals[global].is_declaration())
        {
            return Err(Error::unplaced(format!(
                "a function outside the module takes at most {ARGUMENT_REGISTERS} words of arguments"
            )));
        }
        let helper = match self.definition(call.callee) {
            Some((cast, Op::Cast(CastOp::IntToPtr))) => self.context.as_i64(self.body.operands(cast)[0]),
            _ => call.callee.as_constant().and_then(|constant| match self.context.constant_kind(constant) {
                ConstantKind::Expression(_) => self.linker.address(constant).ok()?.constant(),
                _ => None,
            }),
        };
        match (global, helper.filter(|&number| i32::try_from(number).is_ok())) {
            (Some(global), _) => Ok(Instruction::new(JUMP | CALL, 0, 1).to(self.linker.symbol(global))),
            (_, Some(number)) => Ok(Instruction::with_immediate(JUMP | CALL, 0, number)),
            _ => Err(Error::unsupported("BPF has no calls through a pointer")
                .with_help("if this calls a helper, optimise the module with `opt -O2` first")),
        }
    }

    fn intrinsic_name(&self, call: Inst) -> Option<&'a [u8]> {
        self.body.op(call).call_site()?;
        self.selection.context.globals[self.body.operands(call)[0].as_global()?].name().strip_prefix(b"llvm.bpf.")
    }

    fn intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic, call: Call<'_>) -> Result<Option<Virtual>> {
        let is_wanted = self.is_demanded(self.result(inst));
        Ok(match (intrinsic, self.intrinsic_name(inst).unwrap_or_default(), call.arguments) {
            (Intrinsic::Bswap, _, &[value]) => Some(self.swap_bytes(value)),
            (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, ..) => None,
            _ if let Some(value) = crate::co_re::passed_through(self.context, self.body, inst) => {
                is_wanted.then(|| self.register(value))
            }
            (_, b"load.byte", &[packet, offset]) => Some(self.load_from_packet(packet, offset, 8)),
            (_, b"load.half", &[packet, offset]) => Some(self.load_from_packet(packet, offset, 16)),
            (_, b"load.word", &[packet, offset]) => Some(self.load_from_packet(packet, offset, 32)),
            (_, b"pseudo", &[kind, value])
                if let Some((kind, value)) = self.context.as_u64(kind).zip(self.context.as_i64(value)) =>
            {
                Some(self.produce(Payload::Plain(Instruction {
                    source: kind as u8 & 0xf,
                    ..Instruction::with_immediate(LOAD_WIDE, OPERAND, value)
                })))
            }
            _ => {
                let name = call.callee.as_global().map(|callee| self.context.globals[callee].display_name());
                return Err(Error::unsupported(format!("`{}` is not supported on BPF", name.unwrap_or_default())));
            }
        })
    }

    /// The loads of classic BPF, which find their socket buffer in `r6`.
    fn load_from_packet(&mut self, packet: Value, offset: Value, bits: u32) -> Virtual {
        let (packet, offset) = (self.register(packet), self.source(offset, false));
        let load = match offset {
            Source::Register(_) => Instruction::new(LOAD | INDIRECT | size_code(bits), 0, OPERAND + 1),
            Source::Immediate(number) => {
                Instruction::with_immediate(LOAD | ABSOLUTE | size_code(bits), 0, number.into())
            }
        };
        self.call(load, [Operand::read(packet, fixed(6))].into_iter().chain(offset.register().map(read)))
    }
}
