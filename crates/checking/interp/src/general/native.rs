//! What only the processor or the mathematics library can give a meaning: inline assembly and the remaining intrinsics.

use bezoar_ir::{Call, Global, Id, Inst, Type};

use super::{Flow, Typed};
use crate::NATIVE_CELL_SIZE;
use crate::machine::Machine;
use crate::stop::Result;
use crate::value::{Slot, Slots};

const CELL: u64 = NATIVE_CELL_SIZE as u64;

#[derive(Clone)]
#[repr(align(64))]
struct Cell([u8; NATIVE_CELL_SIZE]);

impl<'m> Machine<'m> {
    pub(super) fn call_native(&mut self, inst: Inst, call: &Call<'_>, arguments: &[Typed]) -> Result<Flow<'m>> {
        let (context, code, ty) = (self.context, self.frame().code, self.body()[inst].ty);
        let results = context.as_struct(ty).map_or(std::slice::from_ref(&ty), |results| results.fields());
        if arguments
            .iter()
            .map(|argument| argument.ty)
            .chain(results.iter().copied())
            .any(|ty: Type| ty != Type::METADATA && context.store_size(ty) > CELL)
        {
            return Err(self.cannot(format!("a value of more than {CELL} bytes is not supported here")));
        }
        self.compile_native(inst)?;
        let mut buffer = vec![Cell([0; NATIVE_CELL_SIZE]); arguments.len() + results.len()];
        for (argument, cell) in arguments.iter().zip(&mut buffer) {
            for (piece, &slot) in self.shapes.of(argument.ty).pieces.iter().zip(&argument.slots) {
                let bytes = (u128::from(slot.bits) << (piece.bit_offset % 8)).to_le_bytes();
                cell.0[piece.bit_offset as usize / 8..].iter_mut().zip(bytes).for_each(|(byte, bits)| *byte |= bits);
                if piece.scalar.is_pointer() {
                    self.expose(slot, true);
                }
            }
        }
        // SAFETY: the buffer has the cells that the code was compiled for.
        let way = unsafe { self.native_calls[&self.site].run(buffer.as_mut_ptr().cast()) };
        let mut slots = Slots::new();
        for (&ty, cell) in results.iter().zip(&buffer[arguments.len()..]) {
            for piece in self.shapes.of(ty).pieces {
                let bits = cell.0[piece.bit_offset as usize / 8..]
                    .iter()
                    .take(16)
                    .rev()
                    .fold(0, |all, &byte| all << 8 | u128::from(byte))
                    >> (piece.bit_offset % 8);
                let bits = bits as u64 & crate::value::low_bits(piece.width);
                slots.push(if piece.scalar.is_pointer() { self.memory.pointer_to(bits) } else { Slot::number(bits) });
            }
        }
        // An intrinsic passes poison on. What it, or assembly, makes of undefined bits is not known, so no alarm is raised.
        let poison = arguments.iter().flat_map(|argument| &argument.slots).find(|&&slot| {
            self.taints.is_poison(slot) && call.intrinsic(context).is_some_and(|it| it != bezoar_ir::Intrinsic::Other)
        });
        let slots = poison.map_or(slots, |poison| self.wholly_tainted(ty, poison.tag()));
        self.set_result(inst, &slots);
        Ok(call
            .targets()
            .nth(way)
            .filter(|_| way > 0)
            .map_or(Flow::Next, |target| Flow::To(code.edge(code.body.block_of(inst), target))))
    }

    fn compile_native(&mut self, inst: Inst) -> Result {
        if self.native_calls.contains_key(&self.site) {
            return Ok(());
        }
        let (code, assembler) =
            (self.frame().code, self.options.assembler.ok_or_else(|| self.cannot("this call needs a code generator"))?);
        let address_of = |global: Global| self.addresses[global.index()].map_or(0, |address| address.bits);
        let compiled = assembler
            .compile(self.context, code.global, code.body, inst, &address_of)
            .map_err(|error| self.cannot(error.message.clone()))?;
        self.native_calls.insert(self.site, compiled);
        Ok(())
    }
}
