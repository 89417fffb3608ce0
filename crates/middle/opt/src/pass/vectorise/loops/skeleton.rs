//! The blocks around the vector loops.
//!
//! ```text
//! too few iterations, or a check fails ------------------------.
//! main loop, unless it has no whole round  -- an early exit ---|
//! vector epilogue, unless it has none                          |
//! iterations are left -----------------------------------------+--> the scalar loop
//! the loop's exit
//! ```
//!
//! The new blocks are first built beside the loop, with no way into them, so that the function's other loops are still
//! analysed as they were. [`Junction::connect`] then leads the preheader to them.

use bezoar_ir::*;

use super::design::Design;
use super::plan::Input;
use super::strategy::Stage;
use super::widen::{Moment, Widener};
use crate::analysis::CanonicalLoop;
use crate::analysis::evolution::ScalarEvolution;
use crate::utility::duplicate::Copies;
use crate::utility::expander::Expander;
use crate::utility::loop_id::{Followup, LoopId};
use crate::utility::{edges, scopes, weights};

/// What is left to do once all loops have been analysed.
pub struct Junction<'a> {
    loop_: CanonicalLoop<'a>,
    latch: Block,
    entry: Block,
    /// The scalar loop's new preheader, and what the phis of its header start with.
    scalar_entry: Block,
    starts: Vec<(Inst, Value)>,
    /// The edge by which the vector loops skip the scalar one, and the values of its instructions there.
    bypass: Option<(Block, Block)>,
    finals: Vec<(Inst, Value)>,
}

impl<'a> Junction<'a> {
    pub fn build(
        evolution: &ScalarEvolution<'_>,
        body: &mut Body,
        loop_: CanonicalLoop<'a>,
        latch: Block,
        design: &Design<'_>,
    ) -> Self {
        let context = evolution.context;
        let (hints, estimate) = (loop_.hints(context, body), loop_.estimated_trip_count(context, body));
        let id = LoopId::of_followup(hints, Followup::Vectorised).with("llvm.loop.unroll.runtime.disable");
        let location = loop_.place(context, body).location;
        let mut builder =
            Builder { location, ..Builder::before(context, body, edges::terminator(body, loop_.preheader)) };
        let values = Expanded::new(evolution, &mut builder, design);
        let is_named = !builder.body.name(loop_.header).is_empty();
        let skeleton = Skeleton { builder, design, values, id, estimate, location, is_named, to_scalar: Vec::new() };
        skeleton.build(loop_, latch)
    }

    pub fn connect(self, context: &Context, body: &mut Body, copies: &mut Copies) {
        let Self { loop_, latch, .. } = self;
        LoopId::of_followup(loop_.hints(context, body), Followup::Epilogue).attach(body, latch);
        edges::retarget(body, loop_.preheader, loop_.header, self.entry);
        body.rename_predecessor(loop_.header, loop_.preheader, self.scalar_entry);
        self.starts.iter().for_each(|&(phi, start)| edges::set_incoming(body, phi, self.scalar_entry, start));
        let Some((from, exit)) = self.bypass else { return };
        scopes::declare_skipped(context, body, loop_.blocks, edges::terminator(body, loop_.preheader));
        edges::add_incoming_like(body, exit, from, latch);
        copies.note_region(loop_.blocks);
        // The others may still be named by debug records.
        for inst in loop_.insts(body).filter(|&inst| body[inst].ty != Type::VOID) {
            let found = self.finals.iter().find(|entry| entry.0 == inst);
            copies.note_at_end(inst, from, found.map_or(context.poison(body[inst].ty).into(), |entry| entry.1));
        }
    }
}

/// A design's expressions, as values in the old preheader.
struct Expanded {
    count: Value,
    end: Option<(Value, Block)>,
    is_safe: Value,
    may_overlap: Value,
    /// `None` for what is carried.
    inputs: Vec<Option<Value>>,
}

impl Expanded {
    fn new(evolution: &ScalarEvolution<'_>, builder: &mut Builder<'_>, design: &Design<'_>) -> Self {
        let mut expander = Expander::new(evolution);
        let count = expander.expand_frozen(builder, design.count);
        let end = design.end.map(|(trips, exit)| {
            (if trips == design.count { count } else { expander.expand_frozen(builder, trips) }, exit)
        });
        let is_safe = expander.expand_conditions(builder, &design.conditions);
        let may_overlap = expander.expand_conditions(builder, &design.overlap_conditions);
        let input = |&input: &Input| match input {
            Input::Value(value) => Some(value),
            Input::Expr(expr) => Some(expander.expand(builder, expr)),
            Input::Carried(_) => None,
        };
        Self { count, end, is_safe, may_overlap, inputs: design.plan.inputs.iter().map(input).collect() }
    }
}

/// Edges to a block that is not built yet, each with the plan's outputs so far.
type Arrivals = Vec<(Block, Vec<Value>)>;

struct Skeleton<'a> {
    builder: Builder<'a>,
    design: &'a Design<'a>,
    values: Expanded,
    id: LoopId<'a>,
    /// The trip count by a profile, until the main loop has taken it.
    estimate: Option<u64>,
    location: Option<Metadata>,
    is_named: bool,
    to_scalar: Arrivals,
}

impl Skeleton<'_> {
    fn build<'l>(mut self, loop_: CanonicalLoop<'l>, latch: Block) -> Junction<'l> {
        let Design { plan, strategy, .. } = self.design;
        let (count, scalar_entry) = (self.values.count, self.builder.body.new_block());
        let entry = self.start_block("vector.entry");
        let unset = |&output: &Value| Value::from(plan.context.poison(plan.type_of(output)));
        let mut outputs = plan.starts.clone();
        outputs.extend(plan.outputs()[plan.starts.len()..].iter().map(unset));
        let is_long = self.compare(IntPredicate::Uge, count, self.builder.int_like(count, strategy.least_count.into()));
        for condition in [is_long, self.values.is_safe] {
            let skipping = self.go_on_if(condition, scalar_entry, &outputs);
            self.to_scalar.extend(skipping);
        }
        let mut index = self.builder.int_like(count, 0);
        for stage in [strategy.main].into_iter().chain(strategy.epilogue) {
            (index, outputs) = self.stage(stage, index, outputs, scalar_entry);
        }
        let bypass = self.finish(index, &outputs, scalar_entry);
        let finals = plan.finals.iter().map(|&(inst, output)| (inst, outputs[output])).collect();
        self.enter(scalar_entry, "scalar.entry");
        let phis: Vec<Inst> = self.builder.body.phis(loop_.header).collect();
        let arrivals = std::mem::take(&mut self.to_scalar);
        let starts =
            phis.into_iter().enumerate().map(|(at, phi)| (phi, self.merge(&arrivals, at, self.builder.body[phi].ty)));
        let starts = starts.collect();
        self.builder.br(loop_.header);
        Junction { loop_, latch, entry, scalar_entry, starts, bypass, finals }
    }

    /// Runs a vector loop from the iteration `first`, if it has anything to do. Gives the next iteration and the
    /// outputs.
    fn stage(&mut self, stage: Stage, first: Value, outputs: Vec<Value>, scalar_entry: Block) -> (Value, Vec<Value>) {
        let (count, done) = (self.values.count, self.builder.body.new_block());
        let end = match self.values.may_overlap {
            condition if stage.overlaps && condition == Constant::TRUE.into() => count,
            condition if stage.overlaps => {
                let whole_rounds = self.rounded_down(count, stage.step());
                self.builder.select(condition, count, whole_rounds)
            }
            _ => self.rounded_down(count, stage.step()),
        };
        let is_sure = self.builder.context.is_zero(first) && self.design.strategy.least_count >= stage.step();
        let has_work = if is_sure { Constant::TRUE.into() } else { self.compare(IntPredicate::Ne, end, first) };
        let mut arrivals: Arrivals = self.go_on_if(has_work, done, &outputs).into_iter().collect();
        let results = self.vector_loop(stage, [first, end], &outputs, scalar_entry);
        arrivals.push((self.builder.block(), results));
        self.builder.br(done);
        self.enter(done, "vector.done");
        (end, (0..outputs.len()).map(|at| self.merge(&arrivals, at, self.builder.type_of(outputs[at]))).collect())
    }

    fn vector_loop(
        &mut self,
        stage: Stage,
        [first, end]: [Value; 2],
        carried: &[Value],
        scalar_entry: Block,
    ) -> Vec<Value> {
        let (design, context, preheader) = (self.design, self.builder.context, self.builder.block());
        let input = |(input, &value): (&Input, &Option<Value>)| match *input {
            Input::Carried(output) => carried[output],
            _ => value.expect("the input has been expanded"),
        };
        let inputs: Vec<Value> = design.plan.inputs.iter().zip(&self.values.inputs).map(input).collect();
        let step = self.builder.int_like(first, stage.step().into());
        let last_start = stage.overlaps.then(|| self.builder.sub(end, step));
        let [header, after_test, leaving, exit] = [(); 4].map(|()| self.builder.body.new_block());
        let entry = self.builder.br(header);
        self.enter(header, "vector.body");
        let counter = self.builder.phi(design.plan.count_type, &[(first, preheader)]);
        let index = match last_start {
            Some(last_start) => {
                self.builder.intrinsic(Intrinsic::Umin, design.plan.count_type, &[counter.into(), last_start])
            }
            None => counter.into(),
        };
        let is_one_round = self.is_one_round(stage, first, end);
        let mut widener = Widener::new(&mut self.builder, design, stage, &inputs, entry, [first, index]);
        if let Some(leaves) = widener.build_test() {
            widener.builder.cond_br(leaves, leaving, after_test);
            enter(widener.builder, leaving);
            let resumed = design.plan.starts.len();
            self.to_scalar.push((leaving, widener.outputs(Moment { completed: index, is_early: true }, resumed)));
            widener.builder.br(scalar_entry);
            enter(widener.builder, after_test);
        }
        widener.build_rest();
        let latch = widener.builder.block();
        widener.builder.location = self.location;
        let is_over = count_on(widener.builder, counter, step, end, last_start);
        let branch = widener.builder.cond_br(if is_one_round { Constant::TRUE.into() } else { is_over }, exit, header);
        if let Some(rounds) = self.estimate.take().map(|trips| trips / u64::from(stage.step())) {
            weights::set(context, widener.builder.body, branch, Some([1, rounds.saturating_sub(1)]));
        }
        self.id.clone().attach(widener.builder.body, latch);
        enter(widener.builder, exit);
        widener.outputs(Moment { completed: end, is_early: false }, carried.len())
    }

    fn is_one_round(&self, stage: Stage, first: Value, end: Value) -> bool {
        let (context, main) = (self.builder.context, self.design.strategy.main);
        match (context.as_u64(first), context.as_u64(end)) {
            (Some(first), Some(end)) => end.saturating_sub(first) <= stage.step().into(),
            _ => stage.overlaps && !main.overlaps && stage.step() == main.step(),
        }
    }

    /// Goes to the loop's exit if all iterations are done, and else to the scalar loop. Gives the edge to the exit.
    fn finish(&mut self, index: Value, outputs: &[Value], scalar_entry: Block) -> Option<(Block, Block)> {
        let (block, never) = (self.builder.block(), Constant::FALSE.into());
        let is_over = self.values.end.map_or(never, |(trips, _)| self.compare(IntPredicate::Eq, index, trips));
        if is_over != Constant::TRUE.into() {
            self.to_scalar.push((block, outputs.to_vec()));
        }
        match self.values.end {
            Some((_, exit)) if is_over == Constant::TRUE.into() => self.builder.br(exit),
            Some((_, exit)) if is_over != never => self.builder.cond_br(is_over, exit, scalar_entry),
            _ => {
                self.builder.br(scalar_entry);
                return None;
            }
        };
        self.values.end.map(|(_, exit)| (block, exit))
    }
}

/// Building, with the folds that let a loop with a constant count do without tests.
impl Skeleton<'_> {
    fn start_block(&mut self, name: &str) -> Block {
        let block = self.builder.body.new_block();
        self.enter(block, name);
        block
    }

    fn enter(&mut self, block: Block, name: &str) {
        enter(&mut self.builder, block);
        self.builder.location = self.location;
        if self.is_named {
            self.builder.body.set_name(block, name.as_bytes());
        }
    }

    /// Goes on in a new block if `condition` holds. Gives the edge to `otherwise`, if it can be taken.
    fn go_on_if(&mut self, condition: Value, otherwise: Block, outputs: &[Value]) -> Option<(Block, Vec<Value>)> {
        if condition == Constant::TRUE.into() {
            return None;
        }
        let (from, next) = (self.builder.block(), self.builder.body.new_block());
        self.builder.cond_br(condition, next, otherwise);
        enter(&mut self.builder, next);
        Some((from, outputs.to_vec()))
    }

    /// A phi for one of the outputs. [`Copies`] needs one even for a single edge.
    fn merge(&mut self, arrivals: &Arrivals, output: usize, ty: Type) -> Value {
        let incoming: Vec<(Value, Block)> = arrivals.iter().map(|(from, outputs)| (outputs[output], *from)).collect();
        if incoming.is_empty() {
            self.builder.context.poison(ty).into()
        } else {
            self.builder.phi(ty, &incoming).into()
        }
    }

    fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let context = self.builder.context;
        match (predicate, context.as_u64(left).zip(context.as_u64(right))) {
            (IntPredicate::Eq, _) if left == right => Constant::TRUE.into(),
            (IntPredicate::Eq, Some(_)) => Constant::FALSE.into(),
            (IntPredicate::Ne, Some((left, right))) => Constant::from(left != right).into(),
            (IntPredicate::Uge, Some((left, right))) => Constant::from(left >= right).into(),
            _ => self.builder.icmp(predicate, left, right),
        }
    }

    fn rounded_down(&mut self, count: Value, step: u32) -> Value {
        let builder = &mut self.builder;
        match builder.context.as_u64(count) {
            Some(known) => builder.int_like(count, (known - known % u64::from(step)) as i64),
            None if step.is_power_of_two() => builder.binary_int(BinaryOp::And, count, -i64::from(step)),
            None => {
                let rest = builder.binary_int(BinaryOp::URem, count, step.into());
                builder.sub(count, rest)
            }
        }
    }
}

/// Steps the counter at the end of the latch, and gives whether the loop is over. No round starts after `last_start`.
fn count_on(builder: &mut Builder<'_>, counter: Inst, step: Value, end: Value, last_start: Option<Value>) -> Value {
    let next = builder.inst(Op::Binary(BinaryOp::Add), builder.type_of(step), &[counter.into(), step]);
    let latch = builder.block();
    builder.body.push_operands(counter, &[next.into(), latch.into()]);
    match last_start {
        Some(last_start) => builder.icmp(IntPredicate::Uge, counter.into(), last_start),
        None => {
            builder.body[next].flags = Flags::NUW;
            builder.icmp(IntPredicate::Eq, next.into(), end)
        }
    }
}

/// Puts a new block after the current one, and goes on in it.
fn enter(builder: &mut Builder<'_>, block: Block) {
    builder.body.insert_block(block, Some(builder.block()));
    builder.cursor = Cursor::End(block);
}
