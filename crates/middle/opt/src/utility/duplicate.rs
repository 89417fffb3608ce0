//! Tail duplication: gives some predecessors of a block their own copy of it, and repairs SSA form afterwards.

use bezoar_ir::{Block, Body, Context, Inst, Lists, Op, Record, Replacements, SideTable, Value};
use rustc_hash::FxHashSet;

use super::clone::{self, ValueMap};
use super::edges;
use super::ssa::SsaUpdater;
use crate::analysis::{Analyses, Use};

/// Instructions with their other versions. Until [`Copies::repair`], uses elsewhere still name the originals.
#[derive(Default)]
pub struct Copies {
    versions: Vec<(Inst, Version)>,
    /// For a block that was copied together with others, the first of them.
    regions: SideTable<Block, Option<Block>>,
}

#[derive(Clone, Copy)]
enum Version {
    Copy(Inst),
    AtEnd(Block, Value),
}

/// A place that names an original outside its region: an operand by its index, and the block that needs the value.
#[derive(Clone, Copy)]
enum Mention {
    Operand(Inst, usize, Block),
    Record(Record, usize, Block),
}

impl Copies {
    pub fn note(&mut self, original: Inst, copy: Inst) {
        self.versions.push((original, Version::Copy(copy)));
    }

    /// Says that `value` stands for `original` from the end of `block` on, as a vector loop's result does for that of
    /// the scalar loop which it skips. No other noted instruction may be given as `value`.
    pub fn note_at_end(&mut self, original: Inst, block: Block, value: Value) {
        self.versions.push((original, Version::AtEnd(block, value)));
    }

    /// Says that no other version runs between a definition and a use that both lie in `blocks`. That saves work.
    pub fn note_region(&mut self, blocks: &[Block]) {
        blocks.iter().for_each(|&block| self.regions[block] = Some(blocks[0]));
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

    /// Makes each use outside an instruction's block name whichever of its versions ran last. The analyses must be
    /// current. A debug record does the same where that takes no phi of its own, and else loses its value.
    pub fn repair(mut self, context: &Context, body: &mut Body, analyses: &Analyses<'_>) {
        self.versions.retain(|&(original, version)| body.parent(original).is_some() && version.place(body).is_some());
        let versions = Lists::group(body.inst_id_count(), &self.versions);
        let mut mentions = self.mentions(body, &versions);
        mentions.sort_by_key(|&(original, _)| original);
        let mut ssa = SsaUpdater::new(context, analyses, body);
        for group in mentions.chunk_by(|first, second| first.0 == second.0) {
            let (original, ty) = (group[0].0, body[group[0].0].ty);
            let all = versions[original].iter().copied().chain([Version::Copy(original)]);
            let poison = context.poison(ty).into();
            ssa.begin(ty, poison, all.filter_map(|version| version.place(body)));
            for &(_, mention) in group {
                match mention {
                    Mention::Operand(user, index, block) => {
                        let is_phi = body.op(user) == Op::Phi;
                        let value = if is_phi { ssa.at_end(body, block) } else { ssa.at_start(body, block) };
                        body.operands_mut(user)[index] = value;
                    }
                    Mention::Record(record, index, block) => {
                        body.record_operands_mut(record)[index] = ssa.existing_at_start(body, block).unwrap_or(poison);
                    }
                }
            }
        }
        let mut replacements = Replacements::default();
        ssa.finish(body, &mut replacements);
        replacements.apply(body);
    }

    /// Those in instructions come first, so that records find the phis that were made for them.
    fn mentions(&self, body: &Body, versions: &Lists<Inst, Version>) -> Vec<(Inst, Mention)> {
        let region = |block: Block| self.regions[block].unwrap_or(block);
        let copied = |operand: Value| operand.as_inst().filter(|&used| !versions[used].is_empty());
        let mut mentions = Vec::new();
        for user in body.all_insts() {
            for (index, &operand) in body.operands(user).iter().enumerate() {
                let Some(used) = copied(operand) else { continue };
                let block = Use { user, index: index as u32 }.block(body);
                if region(block) != region(body.block_of(used)) {
                    mentions.push((used, Mention::Operand(user, index, block)));
                }
            }
        }
        for (holder, record) in super::debug::all_records(body) {
            for (index, &operand) in body.record_operands(record).iter().enumerate() {
                let Some(used) = copied(operand) else { continue };
                let block = body.block_of(holder);
                if region(block) != region(body.block_of(used)) {
                    mentions.push((used, Mention::Record(record, index, block)));
                }
            }
        }
        mentions
    }
}

impl Version {
    /// The block at whose end it holds, and its value; `None` if it has been removed.
    fn place(self, body: &Body) -> Option<(Block, Value)> {
        match self {
            Self::Copy(copy) => Some((body.parent(copy)?, copy.into())),
            Self::AtEnd(block, value) => Some((block, value)),
        }
    }
}
