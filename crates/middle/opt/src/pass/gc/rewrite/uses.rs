//! Makes each use of a pointer take its latest relocation. A pointer is one variable, which its definition and all of
//! its relocations assign.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use crate::analysis::{Analyses, Use};
use crate::utility::ssa::SsaUpdater;

#[derive(Default)]
struct Variable {
    /// In the order of the instructions.
    assignments: Vec<(Block, Value)>,
    /// The uses that no assignment precedes in their block, and those in phis.
    open_uses: Vec<Use>,
}

/// `relocations` has each `gc.relocate` with the pointer that it stands for.
pub(super) fn update(context: &Context, function: Global, body: &mut Body, relocations: &FxHashMap<Inst, Value>) {
    let mut variables: FxHashMap<Value, Variable> =
        relocations.values().map(|&pointer| (pointer, Variable::default())).collect();
    let mut pointers: Vec<Value> = variables.keys().copied().collect();
    pointers.sort_unstable_by_key(|pointer| (pointer.as_inst(), pointer.as_parameter()));
    for inst in body.all_insts().collect::<Vec<_>>() {
        let (block, is_phi) = (body.block_of(inst), body.op(inst) == Op::Phi);
        for (index, operand) in (0..).zip(body.operands_mut(inst)) {
            let Some(variable) = variables.get_mut(operand) else { continue };
            match variable.assignments.last() {
                Some(&(last, value)) if last == block && !is_phi => *operand = value,
                _ => variable.open_uses.push(Use { user: inst, index }),
            }
        }
        if let Some(variable) = variables.get_mut(relocations.get(&inst).unwrap_or(&inst.into())) {
            variable.assignments.push((block, inst.into()));
        }
    }

    let analyses = Analyses::new(context, function);
    let mut ssa = SsaUpdater::new(context, &analyses, body);
    for pointer in pointers {
        let (variable, ty) = (&variables[&pointer], body.type_of(context, pointer));
        let initial = if pointer.as_parameter().is_some() { pointer } else { context.poison(ty).into() };
        ssa.begin(ty, initial, variable.assignments.iter().copied());
        for &site in &variable.open_uses {
            let block = site.block(body);
            let value = if body.op(site.user) == Op::Phi { ssa.at_end(body, block) } else { ssa.at_start(body, block) };
            body.operands_mut(site.user)[site.index as usize] = value;
        }
    }
    let mut replacements = Replacements::default();
    ssa.finish(body, &mut replacements);
    replacements.apply(body);
}
