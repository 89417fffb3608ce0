//! Builds a plan's counters, and gives each site its new value. The old values are left unused.

use bezoar_ir::{BinaryOp, Block, Body, Builder, Cursor, Flags, Inst, IntPredicate, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::induction::{Induction, Site};
use super::plan::{Formula, Plan, Test};
use crate::analysis::evolution::{Affine, Expr, ScalarEvolution};
use crate::analysis::{CanonicalLoop, Use};
use crate::utility::edges;
use crate::utility::expander::Expander;

#[derive(Clone, Copy)]
pub struct Counter {
    pub phi: Inst,
    next: Value,
}

struct Rewriter<'a, 'e> {
    builder: Builder<'a>,
    loop_: &'a CanonicalLoop<'a>,
    latch: Block,
    expander: &'a mut Expander<'e>,
    counters: Vec<Counter>,
    /// What has been computed in a block: before its terminator, or else at an earlier site.
    computed: FxHashMap<(Block, bool, Formula), Value>,
}

pub fn apply<'e>(
    body: &mut Body,
    loop_: &CanonicalLoop<'_>,
    evolution: &ScalarEvolution<'e>,
    expander: &mut Expander<'e>,
    induction: &Induction,
    plan: &Plan,
) -> Vec<Counter> {
    let latch = loop_.latch.expect("a loop with counters has a latch");
    let builder = Builder::before(evolution.context, body, edges::terminator(body, latch));
    let mut rewriter =
        Rewriter { builder, loop_, latch, expander, counters: Vec::new(), computed: FxHashMap::default() };
    plan.counters.iter().for_each(|&counter| rewriter.add_counter(counter));
    induction.sites.iter().zip(&plan.formulas).for_each(|(site, &formula)| rewriter.serve(site, formula));
    if let Some((site, test)) = induction.test.as_ref().zip(plan.test) {
        rewriter.rewrite_test(site, test);
    }
    rewriter.counters
}

impl Rewriter<'_, '_> {
    fn go_before(&mut self, inst: Inst) {
        (self.builder.cursor, self.builder.location) = (Cursor::Before(inst), self.builder.body.location(inst));
    }

    fn go_to_end(&mut self, block: Block) {
        self.go_before(edges::terminator(self.builder.body, block));
    }

    fn invariant(&mut self, expr: Expr) -> Value {
        let (cursor, location) = (self.builder.cursor, self.builder.location);
        self.go_to_end(self.loop_.preheader);
        let value = self.expander.expand(&mut self.builder, expr);
        (self.builder.cursor, self.builder.location) = (cursor, location);
        value
    }

    fn add_counter(&mut self, Affine { start, step }: Affine) {
        let (start, step) = (self.invariant(start), self.invariant(step));
        self.go_before(self.builder.body.first_inst(self.loop_.header).expect("a block has a terminator"));
        let phi = self.builder.phi(self.builder.type_of(start), &[(start, self.loop_.preheader)]);
        self.go_to_end(self.latch);
        let next = self.add(phi.into(), step);
        // A `switch` may go back by several edges.
        for _ in 0..self.loop_.cfg.successors(self.latch).iter().filter(|&&to| to == self.loop_.header).count() {
            self.builder.body.push_operands(phi, &[next, self.latch.into()]);
        }
        self.counters.push(Counter { phi, next });
    }

    fn add(&mut self, left: Value, right: Value) -> Value {
        if self.builder.type_of(left).is_pointer() {
            self.builder.advance(left, right)
        } else {
            self.builder.add(left, right)
        }
    }

    fn serve(&mut self, site: &Site, formula: Formula) {
        let user = site.operand.user;
        let body = &*self.builder.body;
        let is_at_end = body.op(user) == Op::Phi || body.block_of(user) != site.block;
        let is_exact = formula.is_bare() && self.builder.type_of(self.counters[formula.counter].next) == formula.ty;
        let block = if is_at_end && !is_exact && site.weight == 0 { self.block_on_exit(site) } else { site.block };
        let key = (block, is_at_end, formula);
        let value = self.computed.get(&key).copied().unwrap_or_else(|| {
            if is_at_end {
                self.go_to_end(block)
            } else {
                self.go_before(user)
            }
            self.compute(formula)
        });
        // The sites after the loop come in no order.
        if is_at_end || site.weight > 0 {
            self.computed.insert(key, value);
        }
        set_operand(self.builder.body, site.operand, value);
    }

    /// A block outside the loop for the value that a phi takes from inside, if the edge can be given one.
    fn block_on_exit(&mut self, site: &Site) -> Block {
        let (body, from) = (&mut *self.builder.body, site.block);
        if !self.loop_.contains(from) {
            return from;
        }
        let (exit, branch, current) =
            (body.block_of(site.operand.user), edges::terminator(body, from), site.operand.block(body));
        // Scalar evolution goes on relying on the edges into headers.
        if current != from || body.op(branch) != Op::CondBr || self.loop_.loops.is_header(exit) {
            return current;
        }
        let between = body.new_block_after(from);
        let location = body.location(branch);
        Builder { location, ..Builder::at_end(self.builder.context, body, between) }.br(exit);
        body.operands_mut(branch)
            .iter_mut()
            .filter(|target| **target == exit.into())
            .for_each(|target| *target = between.into());
        body.rename_predecessor(exit, from, between);
        between
    }

    fn compute(&mut self, Formula { counter, is_stepped, factor, base, offset, ty }: Formula) -> Value {
        let Counter { phi, next } = self.counters[counter];
        let (mut value, base) = (if is_stepped { next } else { phi.into() }, base.map(|base| self.invariant(base)));
        let is_scaled_index = ty.is_pointer() && self.builder.type_of(value).is_int() && factor > 0;
        if ty.is_int() {
            value = self.builder.resize(value, ty, false);
        }
        if factor != 1 && !is_scaled_index {
            value = self.builder.binary_int(BinaryOp::Mul, value, factor);
        }
        value = match base {
            Some(base) if is_scaled_index && factor > 1 => {
                let source = self.builder.context.array_type(Type::I8, factor as u64);
                self.builder.value(Op::GetElementPtr { source }, ty, &[base, value])
            }
            Some(base) if self.builder.type_of(base).is_pointer() => self.add(base, value),
            Some(base) => self.add(value, base),
            None => value,
        };
        match offset {
            0 => value,
            _ if ty.is_pointer() => self.builder.offset(value, offset),
            _ => self.builder.binary_int(BinaryOp::Add, value, offset),
        }
    }

    fn rewrite_test(&mut self, site: &Site, test: Test) {
        let (Use { user: comparison, index }, branch) =
            (site.operand, edges::terminator(self.builder.body, self.latch));
        self.go_before(branch);
        match test {
            Test::Kept(formula) => self.builder.body.operands_mut(comparison)[index as usize] = self.compute(formula),
            Test::Reaches(counter, end) => {
                let operands = [self.counters[counter].next, self.invariant(end)];
                let body = &mut *self.builder.body;
                let stays_if_true = body.operands(branch)[1] == self.loop_.header.into();
                body[comparison].op = Op::ICmp(if stays_if_true { IntPredicate::Ne } else { IntPredicate::Eq });
                body[comparison].flags = Flags::empty();
                body.set_operands(comparison, &operands);
            }
        }
        self.builder.body.remove_inst(comparison);
        self.builder.body.insert_before(branch, comparison);
    }
}

/// The entries of a phi for one block have to agree, although the plan may have given each another formula.
fn set_operand(body: &mut Body, operand: Use, value: Value) {
    if body.op(operand.user) == Op::Phi {
        let from = operand.block(body);
        edges::set_incoming(body, operand.user, from, value);
    } else {
        body.operands_mut(operand.user)[operand.index as usize] = value;
    }
}
