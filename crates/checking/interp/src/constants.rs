//! The values of constants, and the pool that holds them for the fast paths.

use bezoar_ir::{Constant, ConstantKind, Global, Id, Type};
use bezoar_semantics::PoisonReason;
use rustc_hash::FxHashMap;

use crate::fast::Source;
use crate::general::{Typed, words_of};
use crate::machine::Machine;
use crate::memory::space::POOL;
use crate::stop::Result;
use crate::taint::Cause;
use crate::value::{SLOT_SIZE, Site, Slot, Slots, low_bits};

/// Blocks have addresses that nothing is mapped at, consecutive within a function.
const LABELS: u64 = 0x0800_0000_0000;

pub fn label_address(function: Global, label: usize) -> u64 {
    LABELS + ((function.index() as u64) << 20) + label as u64
}

#[derive(Default)]
pub struct Pool {
    size: u32,
    /// A tainted constant has an entry for each instruction that names it, which is then the taint's origin.
    entries: FxHashMap<(Constant, Site), Source>,
}

impl Machine<'_> {
    pub fn constant_source(&mut self, constant: Constant) -> Result<Source> {
        let known = |site| self.pool.entries.get(&(constant, site)).copied();
        if let Some(source) = known(Site::NONE).or_else(|| known(self.site)) {
            return Ok(source);
        }
        let slots = self.constant(constant)?;
        let (offset, size) = (self.pool.size, slots.len() as u32 * SLOT_SIZE);
        if u64::from(offset + size) > POOL.end - POOL.start {
            return Err(self.cannot("the program's constants take too much room"));
        }
        // SAFETY: the pool is reserved, and has room.
        unsafe { std::ptr::copy(slots.as_ptr(), (POOL.start + u64::from(offset)) as *mut Slot, slots.len()) };
        self.pool.size += size;
        let site = if slots.iter().all(|slot| slot.is_clean()) { Site::NONE } else { self.site };
        self.pool.entries.insert((constant, site), Source::constant(offset));
        Ok(Source::constant(offset))
    }

    pub fn constant(&mut self, constant: Constant) -> Result<Slots> {
        let context = self.context;
        let ty = context.constant_type(constant);
        let count = self.slot_count(ty)? as usize;
        Ok(match context.constant_kind(constant) {
            ConstantKind::Int(int) => words_of(&int).map(Slot::number).collect(),
            ConstantKind::Float(bits) => {
                [bits as u64, (bits >> 64) as u64].into_iter().take(count).map(Slot::number).collect()
            }
            ConstantKind::Zero => Slots::from_elem(Slot::default(), count),
            ConstantKind::Undef => self.undef(ty),
            ConstantKind::Poison => self.poison(ty, PoisonReason::Constant),
            ConstantKind::Global(global) | ConstantKind::DsoLocalEquivalent(global) | ConstantKind::NoCfi(global) => {
                Slots::from_elem(self.address_of(global)?, 1)
            }
            ConstantKind::Aggregate(members) => {
                let members: Vec<Slots> = members.iter().map(|&member| self.constant(member)).collect::<Result<_>>()?;
                members.into_iter().flatten().collect()
            }
            ConstantKind::Bytes(bytes) => bytes.iter().map(|&byte| Slot::number(byte.into())).collect(),
            ConstantKind::Splat(lane) => self.constant(lane)?.iter().copied().cycle().take(count).collect(),
            ConstantKind::Expression(expression) => {
                let typed = |&operand: &Constant| {
                    Ok(Typed {
                        value: operand.into(),
                        ty: context.constant_type(operand),
                        slots: self.constant(operand)?,
                    })
                };
                let operands: Vec<_> = expression.operands.iter().map(typed).collect::<Result<_>>()?;
                self.compute(expression.op, expression.flags, ty, &operands)?
            }
            ConstantKind::BlockAddress { function, label } => {
                let blocks = self.module.bodies[function].as_ref().map_or(&[][..], |body| &body.addressed_blocks);
                let index = blocks.iter().position(|&(other, _)| other == label).unwrap_or(blocks.len());
                Slots::from_elem(Slot::number(label_address(function, index)), 1)
            }
            ConstantKind::PointerAuthentication(_) => return Err(self.cannot("`ptrauth` constants are not supported")),
            ConstantKind::InlineAssembly(_) => Slots::from_elem(Slot::default(), 1),
        })
    }

    pub fn undef(&mut self, ty: Type) -> Slots {
        let undef = |width| {
            let tag = self.taints.undef(self.site, Cause::Undef, low_bits(width));
            Slot::number(self.undef_bits & low_bits(width)).with_tag(tag)
        };
        self.shapes.of(ty).pieces.iter().map(|piece| piece.width).map(undef).collect()
    }

    pub fn poison(&mut self, ty: Type, reason: PoisonReason) -> Slots {
        let tag = self.taints.poison(self.site, Cause::Operation(reason), [None; 2]);
        Slots::from_elem(Slot::default().with_tag(tag), self.shapes.of(ty).pieces.len())
    }
}
