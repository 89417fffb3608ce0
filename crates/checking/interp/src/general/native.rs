//! Runs inline assembly, and the intrinsics that `bezoar_semantics` does not define, by having them compiled to machine
//! code.

use std::rc::Rc;

use bezoar_ir::{Call, Global, Inst, Intrinsic, Type};

use super::Flow;
use crate::machine::Machine;
use crate::stop::Result;
use crate::value::{Slot, Slots, TypedValue, low_bits};
use crate::{NATIVE_CELL_SIZE, NativeCall};

const CELL: u64 = NATIVE_CELL_SIZE as u64;

#[derive(Clone)]
#[repr(align(64))]
struct Cell([u8; NATIVE_CELL_SIZE]);

/// Gives the compiled code the form of a host function, as it may call back into the program.
unsafe extern "C" fn run_compiled(compiled: &&dyn NativeCall, cells: *mut u8) -> usize {
    // SAFETY: the caller gives the cells that the code was compiled for.
    unsafe { compiled.run(cells) }
}

impl<'m> Machine<'m> {
    pub(super) fn call_native(&mut self, inst: Inst, call: &Call<'_>, arguments: &[TypedValue]) -> Result<Flow<'m>> {
        let context = self.context;
        let code = self.thread.frame().code;
        let ty = code.body[inst].ty;
        let results = context.as_struct(ty).map_or(std::slice::from_ref(&ty), |results| results.fields());
        let mut types = arguments.iter().map(|argument| argument.ty).chain(results.iter().copied());
        if types.any(|ty| ty != Type::METADATA && context.store_size(ty) > CELL) {
            return Err(self.cannot_run(format!("a value of more than {CELL} bytes is not supported here")));
        }
        let compiled = self.compile_native(inst)?;
        let mut cells = vec![Cell([0; NATIVE_CELL_SIZE]); arguments.len() + results.len()];
        for (argument, cell) in arguments.iter().zip(&mut cells) {
            self.write_cell(cell, argument);
        }
        let compiled: &dyn NativeCall = &*compiled;
        let words = [&raw const compiled as u64, cells.as_mut_ptr() as u64];
        let depth = self.thread.host_calls.depth;
        let target = self.call_with_words(run_compiled as *const () as u64, &words)? as usize;
        if self.thread.host_calls.depth != depth {
            // Other assembly has jumped back here, out of a function that is still being interpreted.
            return Err(self.cannot_run("assembly that switches stacks is not supported"));
        }
        let slots = match self.poison_passed_on(call, arguments) {
            Some(poison) => self.wholly_tainted(ty, poison.tag()),
            None => {
                results.iter().zip(&cells[arguments.len()..]).flat_map(|(&ty, cell)| self.read_cell(cell, ty)).collect()
            }
        };
        self.thread.set_result(inst, &slots);
        Ok(match call.targets().nth(target) {
            Some(block) if target > 0 => Flow::To(code.edge(code.body.block_of(inst), block)),
            _ => Flow::Next,
        })
    }

    fn write_cell(&mut self, cell: &mut Cell, value: &TypedValue) {
        for (piece, &slot) in self.process.shapes.of(value.ty).pieces.iter().zip(&value.slots) {
            let bytes = (u128::from(slot.bits) << (piece.bit_offset % 8)).to_le_bytes();
            cell.0[piece.bit_offset as usize / 8..].iter_mut().zip(bytes).for_each(|(byte, bits)| *byte |= bits);
            if piece.scalar.is_pointer() {
                self.expose(slot, true);
            }
        }
    }

    fn read_cell(&mut self, cell: &Cell, ty: Type) -> Slots {
        let mut slots = Slots::new();
        for piece in self.process.shapes.of(ty).pieces {
            let bytes = cell.0[piece.bit_offset as usize / 8..].iter().take(16);
            let all = bytes.rev().fold(0, |all, &byte| all << 8 | u128::from(byte));
            let bits = (all >> (piece.bit_offset % 8)) as u64 & low_bits(piece.width);
            slots.push(if piece.scalar.is_pointer() { self.pointer_to(bits) } else { Slot::number(bits) });
        }
        slots
    }

    /// An intrinsic that we know passes poison on. What any native code makes of undefined bits is not known, so those
    /// raise no alarm.
    fn poison_passed_on(&self, call: &Call<'_>, arguments: &[TypedValue]) -> Option<Slot> {
        if call.intrinsic(self.context)? == Intrinsic::Other {
            return None;
        }
        arguments.iter().flat_map(|argument| &argument.slots).copied().find(|&slot| self.process.taints.is_poison(slot))
    }

    fn compile_native(&mut self, inst: Inst) -> Result<Rc<dyn NativeCall>> {
        if let Some(compiled) = self.process.native_calls.get(&self.thread.site) {
            return Ok(compiled.clone());
        }
        let code = self.thread.frame().code;
        let assembler =
            self.process.options.assembler.ok_or_else(|| self.cannot_run("this call needs a code generator"))?;
        let address_of = |global: Global| match self.known_address(global) {
            Some(address) => address.bits,
            // The text may name a function that nothing else has used yet.
            None if self.context.globals[global].as_function().is_some() => self.function_address(global),
            None => 0,
        };
        let compiled = assembler.compile(self.context, code.global, code.body, inst, &address_of);
        let compiled = Rc::from(compiled.map_err(|error| self.fail(error.kind, error.message.clone()))?);
        self.process.native_calls.insert(self.thread.site, Rc::clone(&compiled));
        Ok(compiled)
    }
}
