//! Tail duplication: gives some predecessors of a block their own copy of it, and repairs SSA form afterwards.

use bezoar_ir::{Block, Body, Context, Inst, Lists, Op, Replacements, SideTable, Value};
use rustc_hash::FxHashSet;

use super::clone::{self, ValueMap};
use super::edges;
use super::ssa::SsaUpdater;
use crate::analysis::{Analyses, Use};

/// Instructions with their copies. Until [`Copies::repair`], uses elsewhere still name the originals.
#[derive(Default)]
pub struct Copies(Vec<(Inst, Inst)>);

impl Copies {
    pub fn note(&mut self, original: Inst, copy: Inst) {
        self.0.push((original, copy));
    }

    /// Leads `predecessors` to a copy of `block`, which goes on to the same successors. No block may be its own.
    pub fn duplicate(&mut self, context: &Context, body: &mut Body, block: Block, predecessors: &[Block]) -> Block {
        let (new, moved) = (body.new_block_after(predecessors[0]), FxHashSet::from_iter(predecessors.iter().copied()));
        let (mut map, mut made) = (ValueMap::default(), Vec::new());
        for inst in body.insts(block).collect::<Vec<_>>() {
            let copy = clone::clone_inst(body, inst);
            body.append_inst(new, copy);
            if body.op(inst) == Op::Phi {
                edges::retain_entries(body, copy, |_, from| moved.contains(&from));
                edges::retain_entries(body, inst, |_, from| !moved.contains(&from));
            } else {
                clone::clone_records(body, inst, copy);
                map.apply_to(body, copy);
            }
            map.insert(inst, copy);
            self.note(inst, copy);
            made.push(copy);
        }
        super::scopes::renew_declared_scopes(context, body, &made);
        predecessors.iter().for_each(|&from| _ = edges::retarget(body, from, block, new));
        // The values that these entries name are put right with all the other uses.
        for next in body.successors(new).collect::<Vec<_>>() {
            edges::add_incoming_like(body, next, new, block);
        }
        new
    }

    /// Makes each use outside an instruction's block name whichever of it and its copies ran last.
    pub fn repair(mut self, context: &Context, body: &mut Body, analyses: &Analyses<'_>) {
        self.0.retain(|&(original, copy)| body.parent(original).and(body.parent(copy)).is_some());
        let mut is_copied = SideTable::<Inst, bool>::default();
        self.0.iter().for_each(|&(original, _)| is_copied[original] = true);
        let mut uses = Vec::new();
        for user in body.all_insts() {
            for (index, operand) in (0..).zip(body.operands(user)) {
                if let Some(used) = operand.as_inst()
                    && is_copied[used]
                {
                    let block = Use { user, index }.block(body);
                    if block != body.block_of(used) {
                        uses.push((used, (user, index as usize, block)));
                    }
                }
            }
        }
        let uses = Lists::group(body.inst_id_count(), &uses);
        let copies = Lists::group(body.inst_id_count(), &self.0);
        let mut ssa = SsaUpdater::new(context, analyses, body);
        for &(original, _) in
            self.0.iter().filter(|&&(original, copy)| copies[original][0] == copy && !uses[original].is_empty())
        {
            let (ty, versions) = (body[original].ty, copies[original].iter().chain([&original]));
            ssa.begin(ty, context.poison(ty).into(), versions.map(|&version| (body.block_of(version), version.into())));
            for &(user, index, block) in &uses[original] {
                let value: Value =
                    if body.op(user) == Op::Phi { ssa.at_end(body, block) } else { ssa.at_start(body, block) };
                body.operands_mut(user)[index] = value;
            }
        }
        let mut replacements = Replacements::default();
        ssa.finish(body, &mut replacements);
        replacements.apply(body);
        blank_records(context, body, &is_copied);
    }
}

/// A debug record outside the block can no longer count on the original's having run.
fn blank_records(context: &Context, body: &mut Body, is_copied: &SideTable<Inst, bool>) {
    for (inst, record) in super::debug::all_records(body) {
        for index in 0..body.record_operands(record).len() {
            if let Some(used) = body.record_operands(record)[index].as_inst()
                && is_copied[used]
                && body.parent(used) != body.parent(inst)
            {
                body.record_operands_mut(record)[index] = context.poison(body[used].ty).into();
            }
        }
    }
}
