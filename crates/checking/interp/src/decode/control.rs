//! Blocks, the edges between them, and their terminators.

use bezoar_ir::{self as ir, Block, Flags, Id, Inst, Value};
use bezoar_semantics::Promise;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Decoder;
use crate::constants::label_address;
use crate::fast;
use crate::machine::{JumpTable, Task};
use crate::registers::Source;
use crate::stop::Result;

/// A dense jump table may have this many entries for each case.
const MAX_ENTRIES_PER_CASE: u64 = 8;

/// Slots, each with the slot that it is to get.
type Copies = Vec<(Source, Source)>;

/// A branch target that has yet to be pointed at its edge or, without `from`, at its block.
pub struct Fixup {
    op: usize,
    field: TargetField,
    from: Option<Block>,
    to: Block,
}

#[derive(Clone, Copy)]
enum TargetField {
    /// One of the operation's own targets.
    Own(usize),
    /// A jump table, and an entry of it.
    Table(usize, usize),
}

impl Decoder<'_, '_> {
    pub(super) fn blocks(&mut self) -> Result {
        let body = self.body;
        let mut copies = self.phi_copies()?;
        let mut starts = vec![0; body.block_id_count()];
        for block in body.blocks() {
            starts[block.index()] = self.code.ops.len() as u32;
            self.block(block, &mut copies)?;
        }
        for (from, to) in body.blocks().flat_map(|from| body.successors(from).map(move |to| (from, to))) {
            self.code.edges.entry((from, to)).or_insert(starts[to.index()]);
        }
        for Fixup { op, field, from, to } in std::mem::take(&mut self.fixups) {
            let distance = from.map_or(starts[to.index()], |from| self.code.edges[&(from, to)]) as i32 - op as i32;
            match field {
                TargetField::Own(index) => self.code.ops[op].targets[index] = distance,
                TargetField::Table(table, index) => self.jump_tables[table].1.targets[index] = distance,
            }
        }
        Ok(())
    }

    /// A block's instructions, and then the copies on the edges that leave it.
    fn block(&mut self, block: Block, copies: &mut FxHashMap<(Block, Block), Copies>) -> Result {
        let body = self.body;
        if self.is_fast {
            body.insts(block).for_each(|inst| self.fuse_operand(inst));
        }
        let last = body.terminator(block).expect("a block has a terminator");
        // The code of a jump's edge follows its block, and so needs no jump to it.
        let falls_into_edge = self.is_fast && body.op(last) == ir::Op::Br;
        for inst in body.insts(block) {
            if inst == last && falls_into_edge {
                self.uncounted.instructions += 1;
            } else {
                self.instruction(inst)?;
            }
        }
        self.machine.thread.site = self.code.site(last);
        for to in body.successors(block) {
            let own = copies.remove(&(block, to));
            if own.is_some() || falls_into_edge {
                self.code.edges.insert((block, to), self.code.ops.len() as u32);
                self.edge(own.unwrap_or_default(), to)?;
            }
        }
        Ok(())
    }

    /// For each edge, the slots that its phis get, each with the slot that it comes from.
    fn phi_copies(&mut self) -> Result<FxHashMap<(Block, Block), Copies>> {
        let body = self.body;
        let mut copies = FxHashMap::<_, Copies>::default();
        for (block, phi) in body.blocks().flat_map(|block| body.phis(block).map(move |phi| (block, phi))) {
            let destination = self.code.result_slot(phi);
            let count = self.slot_count(body[phi].ty);
            if count == 0 {
                continue;
            }
            self.machine.thread.site = self.code.site(phi);
            for (value, from) in body.incoming(phi) {
                let source = match value.as_constant() {
                    Some(constant) => self.machine.constant_source(constant)?,
                    None => self.source(value).unwrap_or_default(),
                };
                let list = copies.entry((from, block)).or_default();
                if list.last().is_none_or(|last| last.0 != destination.at(count - 1)) {
                    list.extend((0..count).map(|index| (destination.at(index), source.at(index))));
                }
            }
        }
        Ok(copies)
    }

    /// Sequentialises a parallel copy: what an earlier one would overwrite is set aside first.
    fn edge(&mut self, mut copies: Copies, to: Block) -> Result {
        let mut written = FxHashSet::default();
        let mut ordered = Vec::new();
        for (destination, source) in &mut copies {
            if written.contains(source) {
                let aside = self.reserve(1)?;
                ordered.push((aside, std::mem::replace(source, aside)));
            }
            written.insert(*destination);
        }
        ordered.extend(copies);
        for pair in ordered.chunks(2) {
            match *pair {
                [(destination, source), (second_destination, second)] => {
                    self.push(fast::arithmetic::copy_two, destination, &[source, second, second_destination])
                }
                _ => self.push(fast::arithmetic::copy, pair[0].0, &[pair[0].1]),
            };
        }
        self.push_counting(fast::control::jump, Source::default(), &[]);
        self.add_fixup(TargetField::Own(0), None, to);
        self.close(Task::Instruction);
        Ok(())
    }

    /// Notes a target of the latest operation.
    fn add_fixup(&mut self, field: TargetField, from: Option<Block>, to: Block) {
        self.fixups.push(Fixup { op: self.code.ops.len() - 1, field, from, to });
    }

    pub(super) fn jump(&mut self, from: Block, to: Block) {
        self.push_counting(fast::control::jump, Source::default(), &[]);
        self.add_fixup(TargetField::Own(0), Some(from), to);
        self.close(Task::Instruction);
    }

    /// Fuses a comparison into its branch, or an address into its access.
    fn fuse_operand(&mut self, inst: Inst) {
        let body = self.body;
        let index = if let ir::Op::Store(_) = body.op(inst) { 1 } else { 0 };
        let Some(operand) = body.operands(inst).get(index).and_then(|operand| operand.as_inst()) else { return };
        if self.use_counts[operand.index()] != 1 || body.parent(operand) != body.parent(inst) {
            return;
        }
        self.code.is_fused[operand.index()] = match (body.op(inst), body.op(operand)) {
            (ir::Op::CondBr, ir::Op::ICmp(_)) => self.spare_bits(self.type_of(body.operands(operand)[0])).is_some(),
            (ir::Op::Load(_) | ir::Op::Store(_), _) => self.address(operand).is_some(),
            _ => false,
        };
    }

    pub(super) fn terminator(&mut self, inst: Inst) -> Option<()> {
        let (body, context) = (self.body, self.machine.context);
        let (block, operands) = (body.block_of(inst), body.operands(inst));
        let first = operands.first().map_or(Some(Source::default()), |&first| self.source(first))?;
        match body.op(inst) {
            ir::Op::CondBr => {
                self.conditional_branch(operands[0])?;
                for (index, to) in body.successors(block).enumerate() {
                    self.add_fixup(TargetField::Own(index), Some(block), to);
                }
            }
            ir::Op::Switch => {
                self.spare_bits(self.type_of(operands[0]))?;
                let cases =
                    body.cases(inst).map(|(case, to)| Some((context.as_u64(case)?, to))).collect::<Option<_>>()?;
                self.switch(block, first, cases, operands[1].as_block());
            }
            ir::Op::IndirectBr => {
                let labels = body.addressed_blocks.iter().enumerate();
                let listed = labels.filter(|(_, label)| operands.contains(&Value::from(label.1)));
                let cases = listed.map(|(index, label)| (label_address(self.code.global, index), label.1)).collect();
                self.switch(block, first, cases, None);
            }
            ir::Op::Ret => {
                let list = context.function(self.code.global).attributes;
                if context.function_attributes(list).has(ir::AttributeKind::NoReturn) {
                    return None;
                }
                let ty = operands.first().map_or(ir::Type::VOID, |&value| self.type_of(value));
                let count = self.machine.process.shapes.slot_count(ty)?;
                self.checks(&Promise::of_attributes(context.result_attributes(list)), ty, first);
                self.push_counting(fast::control::leave, Source::default(), &[first]).numbers[0] = count.into();
            }
            _ => return None,
        }
        Some(())
    }

    fn conditional_branch(&mut self, condition: Value) -> Option<()> {
        let body = self.body;
        if let Some(compare) = condition.as_inst()
            && self.code.is_fused[compare.index()]
            && let ir::Op::ICmp(predicate) = body.op(compare)
        {
            let [left, right] = body.first_operands(compare);
            let sources = [self.source(left)?, self.source(right)?];
            let spare = self.spare_bits(self.type_of(left))?;
            let handler = fast::control::of_branch(predicate, body[compare].flags.contains(Flags::SAMESIGN))?;
            self.push_counting(handler, Source::default(), &sources).spare = spare;
        } else {
            let source = self.source(condition)?;
            self.push_counting(fast::control::branch, Source::default(), &[source]);
        }
        Some(())
    }

    fn switch(&mut self, block: Block, value: Source, mut cases: Vec<(u64, Block)>, default: Option<Block>) {
        cases.sort_unstable();
        let (first, last) = (cases.first().map_or(0, |case| case.0), cases.last().map_or(0, |case| case.0));
        // Only a default can fill the gaps of a dense table.
        let entries_per_case = if default.is_some() { MAX_ENTRIES_PER_CASE } else { 1 };
        let is_dense = last - first < entries_per_case * cases.len() as u64;
        if is_dense && let Some(default) = default {
            let target =
                |value| cases.binary_search_by_key(&value, |case| case.0).map_or(default, |index| cases[index].1);
            cases = (first..=last).map(|value| (value, target(value))).collect();
        }
        let values = if is_dense { Vec::new() } else { cases.iter().map(|case| case.0).collect() };
        let table = self.jump_tables.len();
        self.jump_tables.push((self.code.ops.len(), JumpTable { values, first, targets: vec![0; cases.len()] }));
        let handler = if default.is_some() { fast::control::switch::<true> } else { fast::control::switch::<false> };
        self.push_counting(handler, Source::default(), &[value]);
        if let Some(default) = default {
            self.add_fixup(TargetField::Own(0), Some(block), default);
        }
        for (index, (_, to)) in cases.into_iter().enumerate() {
            self.add_fixup(TargetField::Table(table, index), Some(block), to);
        }
    }
}
