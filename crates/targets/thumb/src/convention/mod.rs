//! The calling conventions of 32-bit ARM: the AAPCS, its variant for floating-point registers, and Apple's older one.

#[cfg(test)]
mod tests;
mod types;

use bezoar_codegen::call::{
    Abi, Aggregate, Assigner, ByValue, CallingConvention, Overflow, Registers, StructReturn, Variadic,
    unknown_convention,
};
use bezoar_codegen::registers::{Physical, RegisterSet};
use bezoar_ir::{Align, AttributeKind, Convention, Result, Type};

pub use self::types::passed_as;
use crate::cpu::Cpu;
use crate::registers::{ALL, LINK, core, double};

pub const APCS: Convention = Convention(66);
pub const AAPCS: Convention = Convention(67);
const AAPCS_VFP: Convention = Convention(68);

const CORE_ONLY: Registers = Registers { integer: &[core(0), core(1), core(2), core(3)], float: &[] };
const WITH_VFP: Registers = Registers {
    float: &[double(0), double(1), double(2), double(3), double(4), double(5), double(6), double(7)],
    ..CORE_ONLY
};

const BASE: CallingConvention = CallingConvention {
    arguments: CORE_ONLY,
    results: CORE_ONLY,
    callee_saved: ALL.without(WITH_VFP.integer).without(WITH_VFP.float).without(&[LINK]),
    word_size: 4,
    slot_size: 4,
    max_align: Align::at_least(u64::MAX),
    max_stack_size: 1 << 28,
    stack_area_register: None,
    callee_pops: false,
    is_positional: false,
    even_pairs: true,
    exact_pairs_only: false,
    overflow: Overflow::Split,
    packs_floats: true,
    narrow_arguments: None,
    stack_types: &[],
    float_results: &[],
    by_value: ByValue::InWords,
    struct_return: StructReturn::Argument,
    dedicated: &[],
    variadic: Variadic::LikeNamed,
};
const VFP: CallingConvention = CallingConvention { arguments: WITH_VFP, results: WITH_VFP, ..BASE };
const APPLE: CallingConvention = CallingConvention { max_align: Align::at_least(4), ..BASE };

impl Abi for Cpu {
    const NAME: &'static str = "ARM";
    const REGISTERS: RegisterSet = ALL;
    const BASE: &'static CallingConvention = &BASE;
    const EXCEPTION_REGISTERS: Option<[Physical; 2]> = Some([core(0), core(1)]);

    fn convention(&self, id: Convention, is_variadic: bool) -> Result<&'static CallingConvention> {
        let is_usual = matches!(id, Convention::C | Convention::FAST | Convention::COLD | Convention::TAIL);
        if id == APCS || (is_usual && self.platform.is_apple) {
            return Ok(&APPLE);
        }
        if !is_usual && id != AAPCS && id != AAPCS_VFP {
            return Err(unknown_convention(id, Self::NAME));
        }
        let is_hard_float = id == AAPCS_VFP || (is_usual && self.platform.is_hard_float);
        Ok(if is_hard_float && !is_variadic { &VFP } else { &BASE })
    }

    fn assign_aggregate(&self, assigner: &mut Assigner<'_>, aggregate: &Aggregate<'_>) {
        let context = assigner.context;
        let uses_vfp = !assigner.convention.arguments.float.is_empty();
        let leaves = types::leaves(context, aggregate.ty);
        let word_or_two = |bytes: u64| Align::at_least(if bytes >= 8 { 8 } else { 4 });
        // LLVM caps a vector's alignment at the stack's, and overlooks that of `fp128`, which is greater.
        let align = |leaf| if leaf == Type::FP128 { Align::ONE } else { word_or_two(context.abi_align(leaf).bytes()) };
        let quad = Align::at_least(16);
        if uses_vfp && types::is_block(context, aggregate.ty, &leaves) {
            // LLVM looks at this attribute only where the triple names no system's variant of the EABI.
            let align = match aggregate.attributes.number(AttributeKind::AlignStack) {
                Some(bytes) if self.platform.is_plain_eabi => word_or_two(bytes),
                _ => align(leaves[0]),
            };
            let float_align = if types::takes_quads(*self, context, leaves[0]) { quad } else { Align::ONE };
            return assigner.block(aggregate.pieces, align, float_align);
        }
        let mut rest = aggregate.pieces;
        for leaf in leaves {
            let count = types::size_in_words(*self, context, leaf) / if rest[0] == Type::DOUBLE { 2 } else { 1 };
            let pieces = rest.split_off(..count as usize).expect("the pieces are those of the leaves");
            if uses_vfp && types::takes_quads(*self, context, leaf) {
                pieces.chunks(2).for_each(|halves| assigner.block(halves, Align::at_least(8), quad));
                continue;
            }
            // Only the first piece is aligned, and not even that if it is a `float` that found no register of its own.
            let is_vfp_candidate = uses_vfp && pieces[0].is_float();
            assigner.block(&pieces[..1], if is_vfp_candidate { Align::ONE } else { align(leaf) }, Align::ONE);
            pieces[1..].iter().for_each(|&piece| assigner.scalar(piece));
        }
    }
}
