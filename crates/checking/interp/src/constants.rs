//! Evaluates constants.

use bezoar_ir::{Constant, ConstantKind, Global, Id, Type};
use bezoar_semantics::PoisonReason;

use crate::machine::Machine;
use crate::registers::Source;
use crate::stop::Result;
use crate::taint::Cause;
use crate::value::{Slot, Slots, TypedValue, low_bits, words_of};

/// Blocks have addresses that nothing is mapped at, consecutive within a function.
const LABELS: u64 = 0x0800_0000_0000;

pub fn label_address(function: Global, label: usize) -> u64 {
    LABELS + ((function.index() as u64) << 20) + label as u64
}

impl Machine<'_> {
    pub fn constant_source(&mut self, constant: Constant) -> Result<Source> {
        if let Some(source) = self.process.pool.find(constant, self.thread.site) {
            return Ok(source);
        }
        let slots = self.constant(constant)?;
        let source = self.process.pool.add(constant, self.thread.site, &slots);
        source.ok_or_else(|| self.cannot_run("the program's constants take too much room"))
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
                    Ok(TypedValue {
                        value: operand.into(),
                        ty: context.constant_type(operand),
                        slots: self.constant(operand)?,
                    })
                };
                let operands: Vec<_> = expression.operands.iter().map(typed).collect::<Result<_>>()?;
                self.compute(expression.op, expression.flags, ty, &operands)?
            }
            ConstantKind::BlockAddress { function, label } => {
                let blocks =
                    self.process.module.bodies[function].as_ref().map_or(&[][..], |body| &body.addressed_blocks);
                let index = blocks.iter().position(|&(other, _)| other == label).unwrap_or(blocks.len());
                Slots::from_elem(Slot::number(label_address(function, index)), 1)
            }
            ConstantKind::PointerAuthentication(_) => {
                return Err(self.cannot_run("`ptrauth` constants are not supported"));
            }
            ConstantKind::InlineAssembly(_) => Slots::from_elem(Slot::default(), 1),
        })
    }

    pub fn undef(&mut self, ty: Type) -> Slots {
        let undef = |width| {
            let tag = self.process.taints.undef(self.thread.site, Cause::Undef, low_bits(width));
            Slot::number(self.process.undef_bits & low_bits(width)).with_tag(tag)
        };
        self.process.shapes.of(ty).pieces.iter().map(|piece| piece.width).map(undef).collect()
    }

    pub fn poison(&mut self, ty: Type, reason: PoisonReason) -> Slots {
        let tag = self.process.taints.poison(self.thread.site, Cause::Operation(reason), [None; 2]);
        Slots::from_elem(Slot::default().with_tag(tag), self.process.shapes.of(ty).pieces.len())
    }
}
