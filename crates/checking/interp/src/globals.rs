//! Gives globals their addresses and first values. The instances of thread-local variables belong to the running
//! thread.

use bezoar_ir::{Constant, ConstantKind, Global, GlobalData, GlobalKind, Id, Linkage, Type};

use crate::machine::Machine;
use crate::memory::{Contents, Family, State, shadow};
use crate::stop::{Result, bytes};
use crate::value::{Provenance, Site, Slot};

impl Machine<'_> {
    /// Sets up all variables for the process and its main thread, and runs the resolvers of indirect functions.
    pub fn place_globals(&mut self) -> Result {
        let globals = self.context.globals.in_order();
        self.place_variables(&globals)?;
        for global in globals {
            if let GlobalKind::IndirectFunction(_) = self.context.globals[global].kind {
                self.thread.site = Site::of_global(global);
                self.address_of(global)?;
            }
        }
        self.thread.site = Site::NONE;
        Ok(())
    }

    /// Allocates the variables among `globals` first, and initialises them afterwards, as they may name each other.
    fn place_variables(&mut self, globals: &[Global]) -> Result {
        let context = self.context;
        let mut defined = Vec::new();
        for &global in globals {
            let data = &context.globals[global];
            let Some(variable) = data.as_variable() else { continue };
            if data.name().starts_with(b"llvm.") {
                continue;
            }
            self.thread.site = Site::of_global(global);
            let is_external = variable.initialiser.is_none() || data.linkage == Linkage::AvailableExternally;
            let external = if is_external { self.process.host.symbol(data.name()) } else { None };
            let address = match (external, variable.initialiser) {
                (Some(address), _) => Slot::number(address),
                (None, Some(initialiser)) => {
                    let pointer = self.allocate_global(data, Family::Global)?;
                    defined.push((global, pointer, initialiser));
                    self.protected(pointer, variable.constant)
                }
                (None, None) if data.linkage == Linkage::ExternWeak => Slot::default(),
                (None, None) => {
                    let pointer = self.allocate_global(data, Family::Missing)?;
                    self.process.memory.records.set_state(pointer.provenance(), State::OutOfScope, Site::NONE);
                    pointer
                }
            };
            self.set_address(global, address);
        }
        for (global, pointer, initialiser) in defined {
            self.thread.site = Site::of_global(global);
            let key =
                std::mem::replace(&mut self.process.memory.records.get_mut(pointer.provenance()).key, pointer.mark);
            self.initialise(pointer, initialiser)?;
            self.process.memory.records.get_mut(pointer.provenance()).key = key;
        }
        Ok(())
    }

    fn set_address(&mut self, global: Global, address: Slot) {
        if self.context.globals[global].thread_local.is_some() {
            self.thread.thread_locals.insert(global, address);
        } else {
            self.process.addresses[global.index()] = Some(address);
        }
    }

    /// The address of a global as the running thread sees it, if it has one yet.
    pub fn known_address(&self, global: Global) -> Option<Slot> {
        self.process.addresses[global.index()].or_else(|| self.thread.thread_locals.get(&global).copied())
    }

    fn allocate_global(&mut self, data: &GlobalData, family: Family) -> Result<Slot> {
        let size = self.context.alloc_size(data.ty);
        let align = data.align.unwrap_or_else(|| self.context.preferred_align(data.ty)).bytes();
        let pointer = self.process.memory.allocate(size, align, family, Contents::Zeros, self.thread.site);
        pointer.ok_or_else(|| self.cannot_run(format!("there is no room for a global of {}", bytes(size))))
    }

    fn protected(&mut self, pointer: Slot, is_constant: bool) -> Slot {
        let record = self.process.memory.records.get_mut(pointer.provenance());
        record.key |= if is_constant { Provenance::READ_ONLY } else { 0 };
        Slot::pointer(pointer.bits, record.provenance())
    }

    /// Writes a constant over zeros, which its padding stays.
    fn initialise(&mut self, pointer: Slot, constant: Constant) -> Result {
        let context = self.context;
        let ty = context.constant_type(constant);
        match context.constant_kind(constant) {
            ConstantKind::Zero => Ok(()),
            ConstantKind::Bytes(bytes) => self.write_bytes(pointer, bytes),
            ConstantKind::Undef | ConstantKind::Poison if context.is_aggregate(ty) => {
                // SAFETY: the constant is within its global, in the arena.
                unsafe { shadow::fill(pointer.bits, context.store_size(ty), shadow::FILLER, shadow::UNDEFINED) };
                Ok(())
            }
            ConstantKind::Aggregate(members) if context.is_aggregate(ty) => {
                (0..).zip(members).try_for_each(|(index, &member)| {
                    self.initialise(pointer.offset(context.element_offset(ty, index)), member)
                })
            }
            _ => {
                let (slots, shape) = (self.constant(constant)?, self.process.shapes.of(ty));
                self.store(pointer, shape, 1, &slots)
            }
        }
    }

    pub fn address_of(&mut self, global: Global) -> Result<Slot> {
        if let Some(address) = self.known_address(global) {
            return Ok(address);
        }
        let address = match &self.context.globals[global].kind {
            GlobalKind::Function(_) => Slot::number(self.function_address(global)),
            &GlobalKind::Alias(aliasee) => self.constant(aliasee)?[0],
            &GlobalKind::IndirectFunction(resolver) => {
                let resolver = self.constant(resolver)?[0];
                self.call_back(resolver, Type::PTR, &[])?[0]
            }
            GlobalKind::Variable(_) => return Err(self.cannot_run("a variable called `llvm.*` has no address")),
        };
        self.set_address(global, address);
        Ok(address)
    }
}
