//! Giving some predecessors of a block a copy of their own, and repairing SSA form after code was copied.

use bezoar_ir::{Block, Body, Context, Inst, Lists, Op, Replacements, SideTable, Value};
use rustc_hash::FxHashSet;

use super::cfg::Cfg;
use super::clone::{self, ValueMap};
use super::edges;
use super::ssa::Ssa;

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
        body.successors(new)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|next| edges::add_incoming_like(body, next, new, block));
        new
    }

    /// Makes each use outside an instruction's block name whichever of it and its copies ran last.
    pub fn repair(mut self, context: &Context, body: &mut Body, cfg: &Cfg) {
        self.0.retain(|&(original, copy)| body.parent(original).and(body.parent(copy)).is_some());
        let mut is_copied = SideTable::<Inst, bool>::default();
        self.0.iter().for_each(|&(original, _)| is_copied[original] = true);
        let mut uses = Vec::new();
        for user in body.all_insts() {
            let (operands, is_phi) = (body.operands(user), body.op(user) == Op::Phi);
            for (index, used) in operands
                .iter()
                .enumerate()
                .filter_map(|(index, operand)| Some((index, operand.as_inst()?)))
                .filter(|&(_, used)| is_copied[used])
            {
                let block = if is_phi { operands[index + 1].as_block() } else { body.parent(user) }
                    .expect("a use is in a block");
                uses.extend((block != body.block_of(used)).then_some((used, (user, index, block))));
            }
        }
        let (uses, copies) = (Lists::group(body.inst_id_count(), &uses), Lists::group(body.inst_id_count(), &self.0));
        let mut ssa = Ssa::new(context, cfg);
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
    let records: Vec<_> = body
        .all_insts()
        .take_while(|_| body.has_records())
        .flat_map(|inst| body.records(inst).map(move |record| (inst, record)))
        .collect();
    for (inst, record) in records {
        for index in 0..body.record_operands(record).len() {
            if let Some(used) = body.record_operands(record)[index]
                .as_inst()
                .filter(|&used| is_copied[used] && body.parent(used) != body.parent(inst))
            {
                body.record_operands_mut(record)[index] = context.poison(body[used].ty).into();
            }
        }
    }
}
