//! Finding the value of a variable that is assigned in several blocks, with phis made only where one is asked for.
//!
//! A variable costs as much as its assignments, their iterated dominance frontier and its look-ups, however large the
//! function is.

use bezoar_ir::{Block, Body, ConstantKind, Context, Inst, Op, Replacements, Table, Type, Value};

use super::cfg::Cfg;

/// What a block has to do with the variable whose number it bears.
#[derive(Clone, Copy, Default)]
struct Mark {
    variable: u32,
    last_assigned: Option<Value>,
    is_join: bool,
    phi: Option<Inst>,
}

/// Works on one variable after another: [`Ssa::begin`], then any number of look-ups; at last [`Ssa::finish`].
pub struct Ssa<'a> {
    context: &'a Context,
    cfg: &'a Cfg,
    ty: Type,
    /// The value before any assignment.
    initial: Value,
    variable: u32,
    marks: Table<Block, Mark>,
    marked: Vec<Block>,
    /// From each preorder number of the dominator tree on, the nearest marked dominator.
    spans: Vec<(u32, Option<Block>)>,
    phis: Vec<Inst>,
    /// How many of `phis` have their operands.
    filled: usize,
}

impl<'a> Ssa<'a> {
    pub fn new(context: &'a Context, cfg: &'a Cfg) -> Self {
        let marks = Table::filled(Mark::default(), cfg.flow.block_id_count());
        let (marked, spans, phis) = Default::default();
        let (ty, initial) = (Type::VOID, bezoar_ir::Constant::NULL.into());
        Self { context, cfg, ty, initial, variable: 0, marks, marked, spans, phis, filled: 0 }
    }

    /// Turns to a variable that starts as `initial`, and has the given values at the ends of the given blocks.
    /// Of two values for one block the later counts.
    pub fn begin(&mut self, ty: Type, initial: Value, assignments: impl IntoIterator<Item = (Block, Value)>) {
        (self.ty, self.initial, self.variable) = (ty, initial, self.variable + 1);
        self.marked.clear();
        self.spans.clear();
        for (block, value) in assignments.into_iter().filter(|&(block, _)| self.cfg.flow.is_reachable(block)) {
            self.mark(block).last_assigned = Some(value);
        }
    }

    fn mark(&mut self, block: Block) -> &mut Mark {
        if self.marks[block].variable != self.variable {
            self.marks[block] = Mark { variable: self.variable, ..Mark::default() };
            self.marked.push(block);
        }
        &mut self.marks[block]
    }

    /// Marks the joins, and divides the dominator tree among the marked blocks.
    fn survey(&mut self) {
        let (frontiers, dominators) = (self.cfg.frontiers(), self.cfg.dominators());
        let mut next = 0;
        while let Some(&block) = self.marked.get(next) {
            frontiers[block].iter().for_each(|&join| self.mark(join).is_join = true);
            next += 1;
        }
        self.marked.sort_unstable_by_key(|&block| dominators.preorder_number(block));
        self.spans.push((0, None));
        let mut open = smallvec::SmallVec::<[Block; 16]>::new();
        for block in self.marked.iter().map(|&block| Some(block)).chain([None]) {
            while let Some(&last) = open.last().filter(|&&last| block.is_none_or(|it| !dominators.dominates(last, it)))
            {
                open.pop();
                self.spans
                    .push((dominators.preorder_number(last) + dominators.subtree_size(last), open.last().copied()));
            }
            self.spans.extend(block.map(|block| (dominators.preorder_number(block), Some(block))));
            open.extend(block);
        }
    }

    /// The value before any assignment in `block`.
    pub fn at_start(&mut self, body: &mut Body, block: Block) -> Value {
        if !self.cfg.flow.is_reachable(block) {
            return self.context.poison(self.ty).into();
        }
        if self.spans.is_empty() {
            self.survey();
        }
        let value = if self.marks[block].variable == self.variable && self.marks[block].is_join {
            self.phi(body, block)
        } else {
            self.cfg.dominators().immediate(block).map_or(self.initial, |above| self.look_up(body, above))
        };
        self.fill(body);
        value
    }

    pub fn at_end(&mut self, body: &mut Body, block: Block) -> Value {
        let mark = self.marks[block];
        mark.last_assigned.filter(|_| mark.variable == self.variable).unwrap_or_else(|| self.at_start(body, block))
    }

    /// The value at the end of a block, perhaps a phi that is still empty.
    fn look_up(&mut self, body: &mut Body, block: Block) -> Value {
        if !self.cfg.flow.is_reachable(block) {
            return self.context.poison(self.ty).into();
        }
        let number = self.cfg.dominators().preorder_number(block);
        let (_, nearest) = self.spans[self.spans.partition_point(|&(start, _)| start <= number) - 1];
        nearest.map_or(self.initial, |block| self.marks[block].last_assigned.unwrap_or_else(|| self.phi(body, block)))
    }

    fn phi(&mut self, body: &mut Body, block: Block) -> Value {
        let make = || {
            let phi = body.new_inst(Op::Phi, self.ty, &[]);
            body.insert_before(body.first_inst(block).expect("a block is not empty"), phi);
            self.phis.push(phi);
            phi
        };
        (*self.marks[block].phi.get_or_insert_with(make)).into()
    }

    fn fill(&mut self, body: &mut Body) {
        while let Some(&phi) = self.phis.get(self.filled) {
            self.filled += 1;
            let predecessors = self.cfg.flow.predecessors(body.block_of(phi)).iter();
            let operands: smallvec::SmallVec<[Value; 16]> =
                predecessors.flat_map(|&from| [self.look_up(body, from), from.into()]).collect();
            body.set_operands(phi, &operands);
        }
    }

    /// The phis made so far, for all variables.
    pub fn phis(&self) -> &[Inst] {
        &self.phis
    }

    /// Removes the new phis that merge one value only, into `replacements`, which the caller then applies.
    pub fn finish(mut self, body: &mut Body, replacements: &mut Replacements) {
        /// Each round sees through one more level of phis that feed each other against the order of the rounds.
        const MAX_ROUNDS: usize = 4;
        for _ in 0..MAX_ROUNDS {
            let count = self.phis.len();
            self.phis.reverse();
            self.phis.retain(|&phi| {
                replacements.apply_to(body, phi);
                let Some(value) = sole_value(self.context, body, self.cfg, phi) else { return true };
                replacements.insert(phi, value);
                body.remove_inst(phi);
                false
            });
            if self.phis.len() == count {
                break;
            }
        }
    }
}

/// The one value that a phi merges with itself and with poison, if that value is available where the phi is.
pub fn sole_value(context: &Context, body: &Body, cfg: &Cfg, phi: Inst) -> Option<Value> {
    let is_poison = |value: Value| {
        context.is_undef_or_poison(value)
            && value.as_constant().is_some_and(|constant| context.constant_kind(constant) == ConstantKind::Poison)
    };
    let mut values = body.incoming(phi).map(|(value, _)| value).filter(|&it| it != phi.into() && !is_poison(it));
    let Some(first) = values.next() else { return Some(context.poison(body[phi].ty).into()) };
    let is_available = |inst: Inst| {
        let (from, to) = (body.parent(inst), body.block_of(phi));
        let is_above = from.is_some_and(|from| from != to && cfg.dominators().dominates(from, to));
        is_above && (!body.op(inst).is_terminator() || body.incoming(phi).all(|(value, _)| value == first))
    };
    (values.all(|value| value == first) && first.as_inst().is_none_or(is_available)).then_some(first)
}
