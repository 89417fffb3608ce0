//! SSA construction for one variable at a time.
//!
//! Phis belong on the iterated dominance frontier of the assignments (Cytron, Ferrante, Rosen, Wegman and Zadeck,
//! 1991). Unlike there, no renaming walk follows. Each use looks up its nearest dominating definition, and a phi is
//! only made when a look-up reaches it. A variable therefore costs as much as its assignments, their frontier and its
//! uses, however large the function is.

use std::cell::OnceCell;
use std::rc::Rc;

use bezoar_ir::{Block, Body, ConstantKind, Context, Inst, Op, Replacements, Table, Type, Value};

use crate::analysis::{Analyses, Cfg, DominanceFrontiers, Dominators};

/// What is known about a block. It is only valid while `variable` is the current variable.
#[derive(Clone, Copy, Default)]
struct Mark {
    variable: u32,
    last_assigned: Option<Value>,
    is_join: bool,
    phi: Option<Inst>,
}

/// Works on one variable at a time: call [`Self::begin`], and then look up any number of uses. After the last variable,
/// call [`Self::finish`].
pub struct SsaUpdater<'a> {
    context: &'a Context,
    analyses: &'a Analyses<'a>,
    cfg: Rc<Cfg>,
    /// Not asked for until a variable is used outside the block that assigns it.
    dominators: OnceCell<Rc<Dominators>>,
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

impl<'a> SsaUpdater<'a> {
    pub fn new(context: &'a Context, analyses: &'a Analyses<'a>, body: &Body) -> Self {
        let cfg = analyses.get::<Cfg>(body);
        Self {
            context,
            analyses,
            marks: Table::filled(Mark::default(), cfg.block_id_count()),
            cfg,
            dominators: OnceCell::new(),
            ty: Type::VOID,
            initial: bezoar_ir::Constant::NULL.into(),
            variable: 0,
            marked: Vec::new(),
            spans: Vec::new(),
            phis: Vec::new(),
            filled: 0,
        }
    }

    fn dominators(&self, body: &Body) -> &Dominators {
        self.dominators.get_or_init(|| self.analyses.get(body))
    }

    /// Starts on a variable that starts as `initial`, and has the given values at the ends of the given blocks.
    /// Of two values for one block the later counts.
    pub fn begin(&mut self, ty: Type, initial: Value, assignments: impl IntoIterator<Item = (Block, Value)>) {
        (self.ty, self.initial, self.variable) = (ty, initial, self.variable + 1);
        self.marked.clear();
        self.spans.clear();
        for (block, value) in assignments {
            if self.cfg.is_reachable(block) {
                self.mark(block).last_assigned = Some(value);
            }
        }
    }

    fn mark(&mut self, block: Block) -> &mut Mark {
        if self.marks[block].variable != self.variable {
            self.marks[block] = Mark { variable: self.variable, ..Mark::default() };
            self.marked.push(block);
        }
        &mut self.marks[block]
    }

    /// Marks the iterated dominance frontier, and divides the dominator tree among the marked blocks.
    fn place_phis(&mut self, body: &Body) {
        let frontiers = self.analyses.get::<DominanceFrontiers>(body);
        let dominators = self.analyses.get::<Dominators>(body);
        let mut next = 0;
        while let Some(&block) = self.marked.get(next) {
            frontiers.of(block).iter().for_each(|&join| self.mark(join).is_join = true);
            next += 1;
        }
        self.marked.sort_unstable_by_key(|&block| dominators.preorder_number(block));
        self.spans.push((0, None));
        let mut open = smallvec::SmallVec::<[Block; 16]>::new();
        for block in self.marked.iter().map(|&block| Some(block)).chain([None]) {
            while let Some(&last) = open.last()
                && block.is_none_or(|it| !dominators.dominates(last, it))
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
        if !self.cfg.is_reachable(block) {
            return self.context.poison(self.ty).into();
        }
        if self.spans.is_empty() {
            self.place_phis(body);
        }
        let value = if self.marks[block].variable == self.variable && self.marks[block].is_join {
            self.phi(body, block)
        } else {
            self.dominators(body).immediate(block).map_or(self.initial, |above| self.look_up(body, above))
        };
        self.fill(body);
        value
    }

    pub fn at_end(&mut self, body: &mut Body, block: Block) -> Value {
        match self.marks[block] {
            Mark { variable, last_assigned: Some(value), .. } if variable == self.variable => value,
            _ => self.at_start(body, block),
        }
    }

    /// The same as [`Self::at_start`], unless that would take a new phi.
    pub fn existing_at_start(&mut self, body: &Body, block: Block) -> Option<Value> {
        if !self.cfg.is_reachable(block) {
            return None;
        }
        if self.spans.is_empty() {
            self.place_phis(body);
        }
        if self.marks[block].variable == self.variable && self.marks[block].is_join {
            return self.marks[block].phi.map(Value::from);
        }
        let mark = self.marks[self.nearest_marked(body, self.dominators(body).immediate(block)?)?];
        mark.last_assigned.or(mark.phi.map(Value::from))
    }

    fn nearest_marked(&self, body: &Body, block: Block) -> Option<Block> {
        let number = self.dominators(body).preorder_number(block);
        self.spans[self.spans.partition_point(|&(start, _)| start <= number) - 1].1
    }

    /// The value at the end of a block, perhaps a phi that is still empty.
    fn look_up(&mut self, body: &mut Body, block: Block) -> Value {
        if !self.cfg.is_reachable(block) {
            return self.context.poison(self.ty).into();
        }
        let nearest = self.nearest_marked(body, block);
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
        let cfg = Rc::clone(&self.cfg);
        while let Some(&phi) = self.phis.get(self.filled) {
            self.filled += 1;
            let predecessors = cfg.predecessors(body.block_of(phi)).iter();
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
        let mut phis = std::mem::take(&mut self.phis);
        for _ in 0..MAX_ROUNDS {
            let count = phis.len();
            phis.reverse();
            phis.retain(|&phi| {
                if body.parent(phi).is_none() {
                    return false; // the caller has replaced it already
                }
                replacements.apply_to(body, phi);
                let Some(value) = sole_value(self.context, body, self.dominators(body), phi) else { return true };
                replacements.insert(phi, value);
                body.remove_inst(phi);
                false
            });
            if phis.len() == count {
                break;
            }
        }
    }
}

/// The one value that a phi merges with itself and with poison, if that value is available where the phi is.
fn sole_value(context: &Context, body: &Body, dominators: &Dominators, phi: Inst) -> Option<Value> {
    let is_poison = |value: Value| {
        context.is_undef_or_poison(value)
            && value.as_constant().is_some_and(|constant| context.constant_kind(constant) == ConstantKind::Poison)
    };
    let mut values = body.incoming(phi).map(|(value, _)| value).filter(|&it| it != phi.into() && !is_poison(it));
    let Some(first) = values.next() else { return Some(context.poison(body[phi].ty).into()) };
    let is_available = |inst: Inst| {
        let (from, to) = (body.parent(inst), body.block_of(phi));
        let is_above = from.is_some_and(|from| from != to && dominators.dominates(from, to));
        is_above && (!body.op(inst).is_terminator() || body.incoming(phi).all(|(value, _)| value == first))
    };
    (values.all(|value| value == first) && first.as_inst().is_none_or(is_available)).then_some(first)
}
