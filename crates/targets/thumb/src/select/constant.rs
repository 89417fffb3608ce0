//! Constants and the addresses of globals. They are made with `movw` and `movt`, so there are no literal pools that would
//! have to stay in range.

use crate::asm::{float_immediate, modified_immediate};
use bezoar_asm::{Expression, Modifier, Reference};
use bezoar_codegen::Offset;
use bezoar_ir::{Constant, ConstantKind, Global, ThreadLocalModel};

use super::prelude::*;
use crate::cpu::{FloatUnit, ThreadPointer};

/// The largest offset from a symbol that a relocation of `movw` has room for, with some to spare.
const MAX_ADDEND: i64 = 32_000;

/// The instructions that make a number, each with its immediate.
pub fn steps(number: u32) -> impl Iterator<Item = (Form, i32)> {
    let (first, second) = if number <= 0xffff || modified_immediate(number).is_some() {
        ((Form::MoveImmediate, number), None)
    } else if modified_immediate(!number).is_some() {
        ((Form::NotImmediate, !number), None)
    } else {
        ((Form::MoveImmediate, number & 0xffff), Some((Form::MoveHigh, number >> 16)))
    };
    [first].into_iter().chain(second).map(|(form, immediate)| (form, immediate as i32))
}

impl Selector<'_> {
    /// The bits of an integer or null constant, extended with zeros.
    pub(super) fn bits(&self, value: Value) -> Option<u32> {
        self.context
            .as_u64(value)
            .map(|bits| bits as u32)
            .or((self.type_of(value).is_pointer() && self.context.is_zero(value)).then_some(0))
    }

    pub(super) fn number(&mut self, number: u32) -> Virtual {
        let (result, mut code) = (self.word(), Code::default());
        for (form, immediate) in steps(number) {
            code.put(form, [Write(result), Is(immediate)]);
        }
        self.emit(code);
        result
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Virtual {
        let (context, Offset { base, bytes }) = (self.context, Offset::of(self.context, constant));
        match (context.constant_kind(base), context.constant_type(constant)) {
            (ConstantKind::Int(int), _) => self.number(int.low_bits() as u32),
            (ConstantKind::Float(bits), ty) => self.float(ty, bits as u64),
            (ConstantKind::Global(global), _) => self.global_address(global, bytes),
            (ConstantKind::BlockAddress { function, label }, _) => {
                let label = self.locate(SymbolicAddress::Symbol(self.module_info.block_symbol(function, label), 0));
                self.plus(label, bytes as i32)
            }
            (_, ty) if ty.is_float() => self.float(ty, 0),
            _ => self.number(bytes as u32),
        }
    }

    fn float(&mut self, ty: Type, bits: u64) -> Virtual {
        let value = if ty == Type::FLOAT { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
        if self.cpu.computes(ty)
            && self.cpu.float_unit >= FloatUnit::V3
            && let Some(immediate) = float_immediate(value)
        {
            return self.produce(
                if ty == Type::FLOAT { Form::SingleImmediate } else { Form::DoubleImmediate },
                [Is(immediate)],
            );
        }
        let low = self.number(bits as u32);
        if ty == Type::FLOAT {
            return self.produce(Form::WordToSingle, [Read(low)]);
        }
        let high = if bits >> 32 == bits & 0xffff_ffff { low } else { self.number((bits >> 32) as u32) };
        self.produce(Form::WordsToDouble, [Read(low), Read(high)])
    }

    pub(super) fn locate(&mut self, location: SymbolicAddress) -> Virtual {
        let result = self.word();
        self.operand(Operand::write(result, Constraint::Register));
        self.push(MachineOp::Address(location), RegisterSet::EMPTY);
        result
    }

    /// The address of a word of data that holds `value`.
    pub(super) fn word_with(&mut self, value: impl Into<Expression>) -> Virtual {
        let value = value.into();
        let known = self.needs.words.iter().rev().take(16).position(|&other| other == value);
        if known.is_none() {
            self.needs.words.push(value);
        }
        self.locate(SymbolicAddress::Word((self.needs.words.len() - 1 - known.unwrap_or(0)) as u32))
    }

    fn global_address(&mut self, global: Global, bytes: i64) -> Virtual {
        let (module_info, data) = (self.module_info, &self.context.globals[global]);
        // Mach-O can give the distance only to what the file itself defines for good.
        let is_ours = !self.cpu.platform.is_apple
            || !(data.is_declaration() || data.linkage.is_discardable() && !data.linkage.is_local());
        let nearby = if !module_info.is_position_independent() {
            Some(module_info.symbol(global))
        } else if is_ours {
            module_info.nearby_symbol(global)
        } else {
            None
        };
        let start = match (module_info.thread_local_model(global), nearby) {
            (Some(model), _) => self.thread_local(global, model),
            (None, Some(symbol)) if (-MAX_ADDEND..=MAX_ADDEND).contains(&bytes) => {
                return self.locate(SymbolicAddress::Symbol(symbol, bytes as i32));
            }
            (None, Some(symbol)) => self.locate(SymbolicAddress::Symbol(symbol, 0)),
            (None, None) => {
                let cell = match module_info.address_cell(global) {
                    Some(cell) => self.locate(SymbolicAddress::Symbol(cell, 0)),
                    None => self.word_with(module_info.symbol(global)),
                };
                self.load(Type::PTR, cell.into())
            }
        };
        self.plus(start, bytes as i32)
    }

    fn thread_local(&mut self, global: Global, model: ThreadLocalModel) -> Virtual {
        if self.cpu.platform.is_apple {
            self.refuse("thread-local variables are not supported on iOS".into());
        }
        let modifier = match model {
            ThreadLocalModel::LocalExec => Modifier::TpOff,
            ThreadLocalModel::InitialExec => Modifier::GotTpOff,
            _ => Modifier::TlsGd,
        };
        let word = self.word_with(Reference::new(self.module_info.symbol(global), modifier));
        let mut offset = self.load(Type::I32, word.into());
        // The other two give the distance from the word to an entry of the global offset table.
        if modifier != Modifier::TpOff {
            let entry = self.produce(Form::Add, [Read(word), Read(offset)]);
            if modifier == Modifier::TlsGd {
                return self.call_library("__tls_get_addr", &[entry]);
            }
            offset = self.load(Type::I32, entry.into());
        }
        let thread = self.thread_pointer();
        self.produce(Form::Add, [Read(thread), Read(offset)])
    }

    pub(super) fn thread_pointer(&mut self) -> Virtual {
        let ThreadPointer::Register(number) = self.cpu.thread_pointer else {
            return self.call_library("__aeabi_read_tp", &[]);
        };
        let result = self.word();
        self.put(Form::ReadSystem, [Is(0), Write(result), Is(13), Is(0), Is(number.into())]);
        result
    }
}
