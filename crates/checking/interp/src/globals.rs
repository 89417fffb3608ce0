//! Gives globals their addresses and first values.

use bezoar_ir::{Constant, ConstantKind, Global, GlobalData, GlobalKind, Id, Linkage, Type};

use crate::machine::Machine;
use crate::memory::{Contents, Family, State, shadow};
use crate::stop::{Result, bytes};
use crate::value::{Provenance, Site, Slot};

impl Machine<'_> {
    pub fn place_globals(&mut self) -> Result {
        let context = self.context;
        let mut defined = Vec::new();
        for global in context.globals.in_order() {
            let data = &context.globals[global];
            let Some(variable) = data.as_variable().filter(|_| !data.name().starts_with(b"llvm.")) else { continue };
            self.site = Self::site_of_global(global);
            let is_external = variable.initialiser.is_none() || data.linkage == Linkage::AvailableExternally;
            let external = is_external.then(|| self.host.symbol(data.name())).flatten();
            self.addresses[global.index()] = Some(match (external, variable.initialiser) {
                (Some(address), _) => Slot::number(address),
                (None, Some(initialiser)) => {
                    let pointer = self.allocate_global(data, Family::Global)?;
                    defined.push((global, pointer, initialiser));
                    self.protected(pointer, variable.constant)
                }
                (None, None) if data.linkage == Linkage::ExternWeak => Slot::default(),
                (None, None) => {
                    let pointer = self.allocate_global(data, Family::Missing)?;
                    self.memory.records.set_state(pointer.provenance(), State::Dormant, Site::NONE);
                    pointer
                }
            });
        }
        for (global, pointer, initialiser) in defined {
            self.site = Self::site_of_global(global);
            let key = std::mem::replace(&mut self.memory.records.get_mut(pointer.provenance()).key, pointer.mark);
            self.initialise(pointer, initialiser)?;
            self.memory.records.get_mut(pointer.provenance()).key = key;
        }
        for global in context.globals.in_order() {
            if let GlobalKind::IndirectFunction(_) = context.globals[global].kind {
                self.site = Self::site_of_global(global);
                self.address_of(global)?;
            }
        }
        self.site = Site::NONE;
        Ok(())
    }

    fn allocate_global(&mut self, data: &GlobalData, family: Family) -> Result<Slot> {
        let size = self.context.alloc_size(data.ty);
        let align = data.align.unwrap_or_else(|| self.context.preferred_align(data.ty)).bytes();
        let pointer = self.memory.allocate(size, align, family, Contents::Zeros, self.site);
        pointer.ok_or_else(|| self.cannot(format!("there is no room for a global of {}", bytes(size))))
    }

    fn protected(&mut self, pointer: Slot, is_constant: bool) -> Slot {
        let record = self.memory.records.get_mut(pointer.provenance());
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
                // SAFETY: the constant's place is within its global, in the arena.
                unsafe { shadow::fill(pointer.bits, context.store_size(ty), shadow::FILLER, shadow::UNDEFINED) };
                Ok(())
            }
            ConstantKind::Aggregate(members) if context.is_aggregate(ty) => {
                (0..).zip(members).try_for_each(|(index, &member)| {
                    self.initialise(pointer.offset(context.element_offset(ty, index)), member)
                })
            }
            _ => {
                let (slots, shape) = (self.constant(constant)?, self.shapes.of(ty));
                self.store(pointer, shape, 1, &slots)
            }
        }
    }

    pub fn address_of(&mut self, global: Global) -> Result<Slot> {
        if let Some(address) = self.addresses[global.index()] {
            return Ok(address);
        }
        let address = match &self.context.globals[global].kind {
            GlobalKind::Function(_) => Slot::number(self.function_address(global)),
            &GlobalKind::Alias(aliasee) => self.constant(aliasee)?[0],
            &GlobalKind::IndirectFunction(resolver) => {
                let resolver = self.constant(resolver)?[0];
                self.call_back(resolver, Type::PTR, &[])?[0]
            }
            GlobalKind::Variable(_) => return Err(self.cannot("a variable called `llvm.*` has no address")),
        };
        self.addresses[global.index()] = Some(address);
        Ok(address)
    }
}
