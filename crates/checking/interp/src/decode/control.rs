//! Blocks, the edges between them, and their terminators.

use bezoar_ir::{self as ir, Block, Flags, Id, Inst, Value};
use bezoar_semantics::Promise;
use rustc_hash::FxHashMap;

use super::{Decoder, Task};
use crate::constants::label_address;
use crate::fast::control::Cases;
use crate::fast::{self, Source};
use crate::stop::Result;

/// A table of ways may have this many entries for each case.
const MAX_ENTRIES_PER_CASE: u64 = 8;

/// Slots, each with the slot that it is to get.
type Copies = Vec<(Source, Source)>;

/// A way of an operation that has yet to be pointed at its edge or, without a source, at its block.
pub struct Link {
    op: usize,
    way: Way,
    from: Option<Block>,
    to: Block,
}

#[derive(Clone, Copy)]
enum Way {
    Own(usize),
    /// A table, and an entry of it.
    Listed(usize, usize),
}

impl Decoder<'_, '_> {
    pub(super) fn blocks(&mut self) -> Result {
        let body = self.body;
        let mut copies = self.phi_copies()?;
        let mut starts = vec![0; body.block_id_count()];
        for block in body.blocks() {
            starts[block.index()] = self.code.ops.len() as u32;
            body.insts(block)
                .take_while(|_| self.is_fast)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|inst| self.defer_operand(inst));
            let last = body.terminator(block).expect("a block has a terminator");
            for inst in body
                .insts(block)
                .filter(|&inst| inst != last || body.op(last) != ir::Op::Br || !self.is_fast)
                .collect::<Vec<_>>()
            {
                self.instruction(inst)?;
            }
            self.machine.site = self.code.site(last);
            // The code of a jump's edge follows its block, and so needs no jump to it.
            self.unpaid.0 += u16::from(body.op(last) == ir::Op::Br && self.is_fast);
            for to in body.successors(block) {
                let own = copies.remove(&(block, to));
                if own.is_some() || (body.op(last) == ir::Op::Br && self.is_fast) {
                    self.code.edges.insert((block, to), self.code.ops.len() as u32);
                    self.edge(own.unwrap_or_default(), to)?;
                }
            }
        }
        for (from, to) in body.blocks().flat_map(|from| body.successors(from).map(move |to| (from, to))) {
            self.code.edges.entry((from, to)).or_insert(starts[to.index()]);
        }
        for Link { op, way, from, to } in std::mem::take(&mut self.links) {
            let distance = from.map_or(starts[to.index()], |from| self.code.edges[&(from, to)]) as i32 - op as i32;
            match way {
                Way::Own(index) => self.code.ops[op].ways[index] = distance,
                Way::Listed(table, index) => self.code.cases[table].ways[index] = distance,
            }
        }
        self.code.frame_size = self.free.offset();
        for &call in &self.calls {
            self.code.ops[call].numbers[1] = self.code.frame_size;
        }
        Ok(())
    }

    /// For each edge, the slots that its phis get, each with the slot that it comes from.
    fn phi_copies(&mut self) -> Result<FxHashMap<(Block, Block), Copies>> {
        let (body, mut copies) = (self.body, FxHashMap::<_, Copies>::default());
        for (block, phi) in body.blocks().flat_map(|block| body.phis(block).map(move |phi| (block, phi))) {
            let (home, count) = (self.code.homes[phi.index()], self.slot_count(body[phi].ty));
            self.machine.site = self.code.site(phi);
            for (value, from) in body.incoming(phi).filter(|_| count > 0) {
                let source = match value.as_constant() {
                    Some(constant) => self.machine.constant_source(constant)?,
                    None => self.source(value).unwrap_or_default(),
                };
                let list = copies.entry((from, block)).or_default();
                if list.last().is_none_or(|last| last.0 != home.at(count - 1)) {
                    list.extend((0..count).map(|index| (home.at(index), source.at(index))));
                }
            }
        }
        Ok(copies)
    }

    /// Makes the copies as if all at once: what an earlier one would overwrite is set aside first.
    fn edge(&mut self, mut copies: Copies, to: Block) -> Result {
        let mut written = rustc_hash::FxHashSet::default();
        let mut ordered = Vec::new();
        for (home, source) in &mut copies {
            if written.contains(source) {
                let aside = self.reserve(1)?;
                ordered.push((aside, std::mem::replace(source, aside)));
            }
            written.insert(*home);
        }
        ordered.extend(copies);
        for pair in ordered.chunks(2) {
            match *pair {
                [(home, source), (second_home, second)] => {
                    self.push(fast::arithmetic::copy_two, home, &[source, second, second_home])
                }
                _ => self.push(fast::arithmetic::copy, pair[0].0, &[pair[0].1]),
            };
        }
        self.push_paying(fast::control::jump, Source::default(), &[]);
        self.link(Way::Own(0), None, to);
        self.close(Task::Instruction);
        Ok(())
    }

    fn link(&mut self, way: Way, from: Option<Block>, to: Block) {
        self.links.push(Link { op: self.code.ops.len() - 1, way, from, to });
    }

    pub(super) fn jump(&mut self, from: Block, to: Block) {
        self.push_paying(fast::control::jump, Source::default(), &[]);
        self.link(Way::Own(0), Some(from), to);
        self.close(Task::Instruction);
    }

    /// Lets a branch take in its comparison, and an access its address.
    fn defer_operand(&mut self, inst: Inst) {
        let body = self.body;
        let place = if let ir::Op::Store(_) = body.op(inst) { 1 } else { 0 };
        let operand = body.operands(inst).get(place).and_then(|operand| operand.as_inst());
        let Some(operand) = operand
            .filter(|&operand| self.use_counts[operand.index()] == 1 && body.parent(operand) == body.parent(inst))
        else {
            return;
        };
        self.code.is_deferred[operand.index()] = match (body.op(inst), body.op(operand)) {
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
                match operands[0]
                    .as_inst()
                    .filter(|compare| self.code.is_deferred[compare.index()])
                    .map(|compare| (compare, body.op(compare)))
                {
                    Some((compare, ir::Op::ICmp(predicate))) => {
                        let [left, right] = body.first_operands(compare);
                        let (sources, spare) =
                            ([self.source(left)?, self.source(right)?], self.spare_bits(self.type_of(left))?);
                        self.push_paying(
                            fast::control::of_branch(predicate, body[compare].flags.contains(Flags::SAMESIGN))?,
                            Source::default(),
                            &sources,
                        )
                        .spare = spare;
                    }
                    _ => _ = self.push_paying(fast::control::branch, Source::default(), &[first]),
                }
                body.successors(block).enumerate().for_each(|(index, to)| self.link(Way::Own(index), Some(block), to));
            }
            ir::Op::Switch => {
                self.spare_bits(self.type_of(operands[0]))?;
                let cases =
                    body.cases(inst).map(|(case, to)| Some((context.as_u64(case)?, to))).collect::<Option<_>>()?;
                self.switch(block, first, cases, operands[1].as_block());
            }
            ir::Op::IndirectBr => {
                let labels = body
                    .addressed_blocks
                    .iter()
                    .enumerate()
                    .filter(|(_, label)| operands.contains(&Value::from(label.1)));
                self.switch(
                    block,
                    first,
                    labels.map(|(index, label)| (label_address(self.code.global, index), label.1)).collect(),
                    None,
                );
            }
            ir::Op::Ret => {
                let (list, ty) = (
                    context.function(self.code.global).attributes,
                    operands.first().map_or(ir::Type::VOID, |&value| self.type_of(value)),
                );
                let count = self
                    .machine
                    .shapes
                    .slot_count(ty)
                    .filter(|_| !context.function_attributes(list).has(ir::AttributeKind::NoReturn))?;
                self.checks(&Promise::of_attributes(context.result_attributes(list)), ty, first);
                self.push_paying(fast::control::leave, Source::default(), &[first]).numbers[0] = count.into();
            }
            _ => return None,
        }
        Some(())
    }

    fn switch(&mut self, block: Block, value: Source, mut cases: Vec<(u64, Block)>, default: Option<Block>) {
        cases.sort_unstable();
        let (first, last) = (cases.first().map_or(0, |case| case.0), cases.last().map_or(0, |case| case.0));
        let is_dense = last - first < if default.is_some() { MAX_ENTRIES_PER_CASE } else { 1 } * cases.len() as u64;
        if let Some(default) = default.filter(|_| is_dense) {
            let target =
                |value| cases.binary_search_by_key(&value, |case| case.0).map_or(default, |index| cases[index].1);
            cases = (first..=last).map(|value| (value, target(value))).collect();
        }
        let values = cases.iter().map(|case| case.0).filter(|_| !is_dense).collect();
        let table = std::ptr::from_ref(&**self.code.cases.push_mut(Box::new(Cases {
            values,
            first,
            ways: vec![0; cases.len()],
        }))) as u64;
        let handler = if default.is_some() { fast::control::switch::<true> } else { fast::control::switch::<false> };
        self.push_paying(handler, Source::default(), &[value]).numbers[0] = table;
        default.into_iter().for_each(|default| self.link(Way::Own(0), Some(block), default));
        cases
            .into_iter()
            .enumerate()
            .for_each(|(index, (_, to))| self.link(Way::Listed(self.code.cases.len() - 1, index), Some(block), to));
    }
}
