//! `simplifycfg`: simplifies the control-flow graph by small local steps, until none applies. It merges blocks, folds
//! branches, bypasses empty blocks, does if-conversion, and turns comparisons into switches and back.
//!
//! Needs the control-flow graph. It recomputes the graph after each round, and so leaves a current one.

mod common_code;
mod conditions;
mod dispatch;
mod exceptions;
mod forward;
mod switches;
mod tables;
mod terminators;

use bezoar_ir::{Block, Body, Builder, Context, Global, Id, Inst, Op, Replacements, SideTable, Value};
use smallvec::SmallVec;

pub use self::tables::run as make_lookup_tables;
use crate::analysis::{Cfg, FunctionRef, PreservedAnalyses, count_uses};
use crate::context::PassContext;
use crate::utility::edges;

pub const OPTIONS: &[&str] = &[
    "assume-reachable",
    "bonus-inst-threshold=N",
    "hoist-common-insts",
    "keep-loops",
    "simplify-cond-branch",
    "sink-common-insts",
    "speculate-blocks",
    "switch-range-to-icmp",
];
pub const UNIMPLEMENTED: &[&str] = &[
    "forward-switch-cond",
    "hoist-loads-stores-with-cond-faulting",
    "speculate-unpredictables",
    "switch-to-arithmetic",
    "switch-to-lookup",
];

const MAX_ROUNDS: usize = 12;
/// A block with more predecessors has its edges left alone, since each change costs as much as there are.
const MAX_PREDECESSORS: usize = 1024;

struct Simplifier<'a> {
    context: &'a Context,
    global: Global,
    body: &'a mut Body,
    /// Once for each edge.
    predecessors: SideTable<Block, SmallVec<[Block; 2]>>,
    /// An upper bound on the number of uses.
    uses: SideTable<Inst, u32>,
    is_header: SideTable<Block, bool>,
    is_addressed: SideTable<Block, bool>,
    /// Whether this round has met the block in a chain of empty ones.
    is_chained: SideTable<Block, bool>,
    replacements: Replacements,
    /// Whether a branch that loses its edge to `unreachable` leaves its condition behind as an assumption.
    assumes: bool,
    hoists: bool,
    sinks: bool,
    speculates: bool,
    compares_ranges: bool,
    keeps_loops: bool,
    reshapes_conditions: bool,
    /// What may be computed on the way to a second condition, besides the comparison.
    bonus_insts: i64,
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let mut steps = 0;
    for round in 0..MAX_ROUNDS {
        let cfg = pass.analysis::<Cfg>();
        let pruned = edges::remove_unreachable_blocks(pass.context, pass.body, &cfg);
        let mut simplifier = Simplifier::new(pass, &cfg);
        let order = cfg.reverse_postorder();
        let mut made = 0;
        if round == 0 {
            for &block in order {
                made += usize::from(simplifier.cut_short(block));
            }
        }
        made += simplifier.round(order);
        if !simplifier.replacements.is_empty() {
            simplifier.replacements.apply(pass.body);
        }
        steps += made + usize::from(pruned);
        if made > 0 || pruned {
            pass.analyses.clear();
        }
        if made == 0 {
            break;
        }
    }
    pass.counters.add("simplifications", steps);
    PreservedAnalyses::only::<Cfg>().if_changed(steps > 0)
}

impl<'a> Simplifier<'a> {
    fn new(pass: &'a mut PassContext<'_>, cfg: &Cfg) -> Self {
        let (body, options) = (&mut *pass.body, pass.options);
        let mut predecessors = SideTable::<Block, SmallVec<_>>::default();
        let mut is_header = SideTable::default();
        let mut is_visited = SideTable::<Block, bool>::default();
        let uses = count_uses(body);
        predecessors[Block::new(body.block_id_count())].clear(); // sizes the table once
        for &block in cfg.reverse_postorder() {
            is_visited[block] = true;
            for &next in cfg.successors(block) {
                predecessors[next].push(block);
                is_header[next] |= is_visited[next];
            }
        }
        let mut is_addressed = SideTable::default();
        body.addressed_blocks.iter().for_each(|&(_, block)| is_addressed[block] = true);
        Self {
            context: pass.context,
            global: pass.global,
            body,
            predecessors,
            uses,
            is_header,
            is_addressed,
            is_chained: SideTable::default(),
            replacements: Replacements::default(),
            assumes: options.flag("assume-reachable") == Some(true),
            compares_ranges: options.flag("switch-range-to-icmp") != Some(false),
            hoists: options.flag("hoist-common-insts") == Some(true),
            sinks: options.flag("sink-common-insts") == Some(true),
            speculates: options.flag("speculate-blocks") != Some(false),
            keeps_loops: options.flag("keep-loops") == Some(true),
            reshapes_conditions: options.flag("simplify-cond-branch") != Some(false),
            bonus_insts: options.number("bonus-inst-threshold").unwrap_or(1),
        }
    }

    fn function(&self) -> FunctionRef<'_> {
        FunctionRef { context: self.context, global: self.global, body: self.body }
    }

    fn round(&mut self, order: &[Block]) -> usize {
        let mut steps = 0;
        for &block in order {
            loop {
                if !self.is_live(block) {
                    self.disconnect(block);
                    break;
                }
                let changed = self.step(block);
                if !changed {
                    break;
                }
                steps += 1;
            }
        }
        steps
    }

    /// A block is dead once it has been removed, or has lost its last predecessor.
    fn is_live(&self, block: Block) -> bool {
        self.body.contains_block(block) && (block == self.body.entry() || !self.predecessors[block].is_empty())
    }

    /// Takes the outgoing edges from a dead block.
    fn disconnect(&mut self, block: Block) {
        if self.body.contains_block(block) && self.body.successors(block).next().is_some() {
            let last = self.terminator(block);
            self.edit(block, |context, body| edges::make_unreachable(context, body, last));
        }
    }

    /// Tries the simplifications that suit the block's terminator in turn, and says whether one applied.
    fn step(&mut self, block: Block) -> bool {
        let last = self.terminator(block);
        match self.body.op(last) {
            Op::Br => self.absorb_successor(block) || self.forward(block),
            Op::CondBr if !self.reshapes_conditions => self.fold_branch(block, last),
            Op::CondBr => {
                self.fold_branch(block, last)
                    || self.hoist_common_inst(block, last)
                    || self.sink_common_stores(block, last)
                    || self.make_selects(block, last)
                    || self.make_switch(block, last)
                    || self.join_conditions(block, last)
            }
            Op::Switch if !self.reshapes_conditions => self.fold_switch(block, last),
            Op::Switch => {
                self.fold_switch(block, last) || self.make_switch(block, last) || self.make_branches(block, last)
            }
            Op::Invoke(_) => self.drop_landing_pad(block, last),
            Op::Unreachable => self.drop_before_unreachable(last),
            _ => false,
        }
    }

    /// The terminator, with its operands up to date.
    fn terminator(&mut self, block: Block) -> Inst {
        let last = edges::terminator(self.body, block);
        self.replacements.apply_to(self.body, last);
        last
    }

    fn targets(&self, branch: Inst) -> [Block; 2] {
        [1, 2].map(|index| self.body.operands(branch)[index].as_block().expect("a branch has two targets"))
    }

    fn incoming(&mut self, phi: Inst, from: Block) -> Value {
        self.replacements.resolve(edges::incoming_value(self.body, phi, from))
    }

    fn replace(&mut self, old: Inst, new: Value) {
        // Only code that cannot be reached is defined by itself.
        let new = if self.replacements.resolve(new) == old.into() {
            self.context.poison(self.body[old].ty).into()
        } else {
            self.replacements.resolve(new)
        };
        self.count_uses(new, self.uses[old]);
        self.replacements.insert(old, new);
        self.body.remove_inst(old);
    }

    fn count_uses(&mut self, value: Value, more: u32) {
        if let Some(inst) = value.as_inst() {
            self.uses[inst] = self.uses[inst].saturating_add(more);
        }
    }

    /// Lets `change` alter where a block goes, and brings the predecessors up to date.
    fn edit(&mut self, block: Block, change: impl FnOnce(&Context, &mut Body)) {
        self.leave_successors(block);
        change(self.context, self.body);
        self.body.successors(block).for_each(|next| self.predecessors[next].push(block));
    }

    fn leave_successors(&mut self, block: Block) {
        for next in self.body.successors(block) {
            let list = &mut self.predecessors[next];
            if let Some(index) = list.iter().rposition(|&from| from == block) {
                list.swap_remove(index);
            }
        }
    }

    /// A target for new edges, which then reach `to` with the values that its phis take from `from`.
    fn way_to(&mut self, from: Block, to: Block) -> Block {
        if !edges::has_phis(self.body, to) {
            return to;
        }
        let way = self.body.new_block_after(from);
        let location = self.body.location(edges::terminator(self.body, from));
        Builder { location, ..Builder::at_end(self.context, self.body, way) }.br(to);
        for phi in self.body.phis(to).collect::<SmallVec<[_; 4]>>() {
            let value = self.incoming(phi, from);
            self.count_uses(value, 1);
            self.body.push_operands(phi, &[value, way.into()]);
        }
        self.predecessors[to].push(way);
        way
    }

    /// Gives a block another terminator, whose targets have no phis.
    fn redirect(&mut self, block: Block, op: Op, operands: &[Value]) {
        operands.iter().for_each(|&operand| self.count_uses(operand, 1));
        self.edit(block, |_, body| {
            edges::detach_successors(body, block, None);
            edges::set_terminator(body, edges::terminator(body, block), op, operands);
        });
    }

    /// Removes a block that nothing enters any more.
    fn discard(&mut self, block: Block) {
        self.leave_successors(block);
        edges::detach_successors(self.body, block, None);
        edges::delete_block(self.context, self.body, block);
    }

    /// Whether `block` can be entered from `from` alone, and by one edge.
    fn belongs_to(&self, block: Block, from: Block) -> bool {
        self.predecessors[block][..] == [from] && block != from && !self.is_addressed[block]
    }

    fn leads_to_large_join(&self, block: Block) -> bool {
        self.body.successors(block).any(|next| self.predecessors[next].len() > MAX_PREDECESSORS)
    }

    fn absorb_successor(&mut self, block: Block) -> bool {
        let Some(next) = self.body.successors(block).next().filter(|&next| self.belongs_to(next, block)) else {
            return false;
        };
        if self.leads_to_large_join(next) {
            return false;
        }
        for phi in self.body.phis(next).collect::<SmallVec<[_; 4]>>() {
            self.replace(phi, self.body.operands(phi)[0]);
        }
        self.leave_successors(next);
        self.edit(block, |_, body| edges::merge_into_predecessor(body, next, block));
        true
    }
}
