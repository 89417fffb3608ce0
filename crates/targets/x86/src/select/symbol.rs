//! The addresses of symbols: near, far, through the global offset table, and thread-local.

use crate::asm::{GLOBAL_OFFSET_TABLE, Register};
use bezoar_asm::{Modifier, Reference, Symbol};
use bezoar_codegen::machine::Role;
use bezoar_ir::{Align, CodeModel, Global, ThreadLocalModel};

use super::prelude::*;
use crate::code_model;
use crate::convention::SYSTEM_V;
use crate::registers::{ALL, RAX};

impl Selector<'_> {
    /// Whether even other code and the global offset table may be out of reach.
    #[inline]
    pub(super) fn is_large_model(&self) -> bool {
        self.settings.code_model == CodeModel::Large
    }

    pub(super) fn global_address(&mut self, global: Global) -> Address {
        if let Some(model) = self.module_info.thread_local_model(global) {
            return self.thread_local_address(global, model);
        }
        match self.module_info.nearby_symbol(global) {
            Some(symbol) => {
                self.local_address(symbol, code_model::is_far(self.context, self.settings.code_model, global))
            }
            None => self.foreign_address(self.module_info.symbol(global)).into(),
        }
    }

    /// The address of a symbol that is linked into the same image as our code.
    #[inline]
    pub(super) fn local_address(&mut self, symbol: Symbol, is_far: bool) -> Address {
        if !is_far {
            Base::Symbol(symbol, Modifier::None).into()
        } else if self.module_info.is_position_independent() {
            self.relative_to_table(Reference::new(symbol, Modifier::GotOff))
        } else {
            self.absolute_address(symbol.into()).into()
        }
    }

    /// The address of a symbol that the loader may find anywhere.
    pub(super) fn foreign_address(&mut self, symbol: Symbol) -> Virtual {
        let entry = if !self.is_large_model() {
            Base::Symbol(symbol, Modifier::GotPcRel).into()
        } else if self.module_info.is_position_independent() {
            self.relative_to_table(Reference::new(symbol, Modifier::Got))
        } else {
            return self.absolute_address(symbol.into());
        };
        self.load(Type::PTR, entry)
    }

    fn absolute_address(&mut self, reference: Reference) -> Virtual {
        let result = self.temporary(Class::Integer);
        self.operand(Operand::write(result, Constraint::Register));
        self.push(MachineOp::Absolute(reference), RegisterSet::EMPTY);
        result
    }

    fn relative_to_table(&mut self, offset: Reference) -> Address {
        let table = if self.is_large_model() {
            let registers = [(); 2].map(|()| self.temporary(Class::Integer));
            registers.into_iter().for_each(|register| self.operand(Operand::write(register, Constraint::Register)));
            self.push(MachineOp::FarGlobalOffsetTable, RegisterSet::EMPTY);
            registers[0]
        } else {
            self.lea(Base::Symbol(self.module_info.symbols.intern(GLOBAL_OFFSET_TABLE), Modifier::None).into())
        };
        Address { index: Some(self.absolute_address(offset)), ..table.into() }
    }

    fn thread_local_address(&mut self, global: Global, model: ThreadLocalModel) -> Address {
        let symbol = self.module_info.symbol(global);
        match model {
            ThreadLocalModel::LocalExec => Base::ThreadLocal(self.thread_pointer(), symbol).into(),
            ThreadLocalModel::InitialExec => {
                let (thread, offset) = (self.thread_pointer(), Base::Symbol(symbol, Modifier::GotTpOff));
                self.combine(Mnemonic::Add, Qword, thread, Memory(offset.into(), Qword)).into()
            }
            ThreadLocalModel::GeneralDynamic | ThreadLocalModel::LocalDynamic => {
                let register = self.temporary(Class::Integer);
                self.note_call(Align::ONE);
                self.operand(Operand { register, role: Role::Write, constraint: Constraint::Fixed(RAX) });
                self.push(MachineOp::TlsGetAddr(symbol), ALL - SYSTEM_V.callee_saved);
                register.into()
            }
        }
    }

    /// The thread's control block starts with its own address.
    pub(super) fn thread_pointer(&mut self) -> Virtual {
        self.load(Type::PTR, Address { segment: Some(Register::FS), ..Base::None.into() })
    }
}
