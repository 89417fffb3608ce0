//! The control flow of loops: their headers, tests, latches, hints and early exits.

use super::super::builder::Block;
use super::super::types::{I8, I16, I32, I64, Value};
use super::carried::Variable;
use super::counter::{Counter, Length, Test, awkward_count};
use super::kernel::{CALLS, Kernel, OpenLoop, Place};
use super::layout::Sharing;
use super::traced::{Point, Trace, Traced};

/// A loop that has been planned, with what its preheader computes.
struct Plan {
    counter: Counter,
    first: Traced,
    end: Traced,
    /// Where the body runs.
    points: Vec<Point>,
    /// Each with its step.
    cursors: Vec<(Place, i64)>,
    /// If present, the loop compares its first cursor with this, and not its counter with `end`.
    end_pointer: Option<Value>,
    variables: Vec<Variable>,
}

impl Plan {
    /// The header's phis are the counter, the cursors and the variables, in that order.
    fn initial_state(&self) -> Vec<Value> {
        let cursors = self.cursors.iter().map(|(place, _)| &place.pointer);
        let variables = self.variables.iter().flat_map(|variable| &variable.initial);
        [&self.first.value].into_iter().chain(cursors).chain(variables).cloned().collect()
    }

    fn variables_in<'a>(&'a self, state: &'a [Value]) -> impl Iterator<Item = (&'a Variable, &'a [Value])> {
        let mut rest = &state[1 + self.cursors.len()..];
        self.variables.iter().map(move |it| (it, rest.split_off(..it.initial.len()).expect("each has its phis")))
    }
}

impl Kernel<'_> {
    /// Writes a loop around what `write_body` writes. That is told whether the loop has variables.
    pub fn write_loop(&mut self, length: Length, write_body: impl FnOnce(&mut Self, bool)) {
        let plan = self.plan(length);
        let (initial, test) = (plan.initial_state(), plan.counter.test);
        let types: Vec<_> = initial.iter().map(|value| value.ty).collect();
        let [header, exit] = [(); 2].map(|()| self.builder.new_block(&types));
        if test == Test::Guarded {
            self.branch_on_test(&plan, &initial, (header, &initial), (exit, &initial));
        } else {
            self.builder.jump(header, &initial);
        }
        let state = self.builder.enter(header);
        if test == Test::Top {
            let body = self.builder.new_block(&[]);
            self.branch_on_test(&plan, &state, (body, &[]), (exit, &state));
            self.builder.enter(body);
        }
        let next = self.within(plan.points.clone(), |kernel| kernel.iteration(&plan, &state, exit, write_body));
        match test {
            Test::Top => self.builder.jump(header, &next),
            Test::BeforeStep => self.branch_on_test(&plan, &state, (header, &next), (exit, &next)),
            Test::Guarded | Test::AfterStep => self.branch_on_test(&plan, &next, (header, &next), (exit, &next)),
        }
        self.attach_hints();
        let last = self.builder.enter(exit);
        self.keep_results(&plan, &last);
    }

    fn plan(&mut self, length: Length) -> Plan {
        let (random, depth) = (self.random, self.loops.len());
        let ty = random.pick(&[I8, I16, I32, I32, I32, I64, I64, I64]);
        // The outer counter makes the nest a triangle.
        let shift = match self.loops.last() {
            Some(outer) if length == Length::Awkward && random.one_in(4) => self.resize(&outer.index.clone(), ty),
            _ => Traced::constant(ty, 0),
        };
        let (counter, points) = loop {
            let counter = Counter::random(random, ty, length);
            if let Some(points) = counter.points(&self.points, depth, &shift.trace) {
                break (counter, points);
            }
        };
        let [first, end] = [&counter.firsts, &counter.ends].map(|numbers| self.input(ty, numbers.clone()));
        let end = self.arithmetic("add", &end, &shift);
        let stepped = if random.one_in(4) { random.below(2) as usize..self.arrays.len() } else { 0..0 };
        let cursors = stepped.map(|array| (self.base(array), random.pick(&[1, 1, 1, 1, -1, 2, 3]))).collect();
        let variables = (0..random.pick(&[0, 0, 0, 1, 1, 1, 2, 3])).map(|_| self.variable(&counter)).collect();
        let mut plan = Plan { counter, first, end, points, cursors, end_pointer: None, variables };
        if depth == 0 && plan.counter.test != Test::BeforeStep && random.one_in(2) {
            plan.end_pointer = self.end_pointer(&plan);
        }
        plan
    }

    fn end_pointer(&mut self, plan: &Plan) -> Option<Value> {
        let (start, step) = plan.cursors.first()?;
        let count = |call| plan.points.iter().filter(|point| point.call == call).count() as i64;
        let length = self.input(I64, (0..CALLS).map(count).collect());
        let elements = self.arithmetic("mul", &length, &Traced::constant(I64, *step));
        Some(self.advance(start, &elements).pointer)
    }

    fn branch_on_test(&mut self, plan: &Plan, state: &[Value], more: (Block, &[Value]), done: (Block, &[Value])) {
        let goes_on = match &plan.end_pointer {
            Some(end) => self.builder.compare("ne", &state[1], end),
            None => self.builder.compare(plan.counter.predicate, &state[0], &plan.end.value),
        };
        self.builder.branch(&goes_on, more, done);
    }

    /// Returns the state of the next one.
    fn iteration(
        &mut self,
        plan: &Plan,
        state: &[Value],
        exit: Block,
        write: impl FnOnce(&mut Self, bool),
    ) -> Vec<Value> {
        let (depth, step) = (self.loops.len(), plan.counter.step);
        let counter = Traced::new(state[0].clone(), plan.first.trace.stepped(depth, step));
        let index = if plan.counter.is_far { self.arithmetic("sub", &counter, &plan.first) } else { counter.clone() };
        let current = |((start, step), pointer): (&(Place, i64), &Value)| Place {
            pointer: pointer.clone(),
            subscript: start.subscript.stepped(depth, *step),
            ..*start
        };
        let cursors: Vec<Place> = plan.cursors.iter().zip(&state[1..]).map(current).collect();
        self.offer(&counter.value);
        for (variable, values) in plan.variables_in(state) {
            // Any other use of a reduction must stop the vectoriser. A float would show the sign of a zero, which may
            // be open.
            if variable.is_input() || (!values[0].ty.is_float() && self.random.one_in(16)) {
                self.builder.keep(values[0].clone());
            }
        }
        self.loops.push(OpenLoop { index, cursors: cursors.clone(), exit, state: state.into() });
        write(self, !plan.variables.is_empty());
        let update = |(variable, values): (&Variable, &[Value])| self.update(&variable.kind, values, &counter.value);
        let variables: Vec<Value> = plan.variables_in(state).flat_map(update).collect();
        self.loops.pop();
        let mut next = vec![self.arithmetic("add", &counter, &Traced::constant(counter.ty(), step)).value];
        for (cursor, (_, step)) in cursors.iter().zip(&plan.cursors) {
            next.push(self.advance(cursor, &Traced::constant(I64, *step)).pointer);
        }
        [next, variables].concat()
    }

    fn keep_results(&mut self, plan: &Plan, last: &[Value]) {
        if self.random.one_in(3) {
            self.builder.keep(last[0].clone());
        }
        for ((start, _), pointer) in plan.cursors.iter().zip(&last[1..]) {
            if self.random.one_in(4) {
                let [end, start] = [pointer, &start.pointer].map(|it| self.builder.cast("ptrtoint", it, I32));
                let distance = self.builder.binary("sub", &end, &start);
                self.builder.keep(distance);
            }
        }
        last[1 + plan.cursors.len()..].iter().for_each(|value| self.keep_last_value(value.clone()));
    }

    fn attach_hints(&mut self) {
        let random = self.random;
        let property = |name: &str, argument: &str| format!("!{{!\"llvm.loop.{name}\"{argument}}}");
        let counted = |name, counts: &[u32]| property(name, &format!(", i32 {}", random.pick(counts)));
        let any = || match random.below(3) {
            0 => property(random.word("vectorize.enable vectorize.predicate.enable"), ", i1 true"),
            1 => property(random.word("unroll.full unroll.enable unroll.disable mustprogress"), ""),
            _ => counted(random.word("vectorize.width interleave.count unroll.count"), &[1, 2, 2, 3, 4, 4, 8, 16]),
        };
        // A forced width takes the vectoriser to the loops that its costs would spare it.
        let properties = match random.below(6) {
            0 | 1 => vec![counted("vectorize.width", &[2, 4, 4, 8])],
            2 => (0..random.within(1..=3)).map(|_| any()).collect(),
            _ => return,
        };
        let id = self.loop_id(&properties);
        self.builder.attach(&format!("!llvm.loop {id}"));
    }

    /// Only for a block that each iteration passes, unless it has left already.
    pub fn early_exit(&mut self) {
        let current = self.loops.last().expect("an exit is written inside a loop").clone();
        let leaves = match self.random.below(3) {
            0 => self.bounds_check(&current.index),
            1 => self.search(&current.index),
            _ => {
                let (value, mask) = (self.builder.value(I8), self.random.pick(&[15, 63, 255]));
                let bits = self.builder.with_number("and", &value, mask);
                self.builder.compare("eq", &bits, &Value::number(I8, 5))
            }
        };
        if self.random.one_in(3) {
            self.may_throw = true;
            self.builder.side_exit(&leaves, |builder| {
                let payload = builder.resize(&current.index.value, I32, "sext");
                builder.emit(format!("call void @throw(ptr @_ZTIi, {payload})"));
                builder.emit("unreachable");
            });
        } else {
            self.builder.leave_if(&leaves, current.exit, &current.state);
        }
    }

    fn bounds_check(&mut self, index: &Traced) -> Value {
        let length = || if self.random.one_in(2) { 2000 } else { awkward_count(self.random) };
        let length = self.parameter(I64, (0..CALLS).map(|_| length()).collect());
        let subscript = self.resize(index, I64);
        let fails = self.compare(self.random.word("uge uge eq sgt"), &subscript, &length);
        self.drop_points_from(&fails.trace);
        fails.value
    }

    /// Looks for a sentinel, with which its array ends.
    fn search(&mut self, index: &Traced) -> Value {
        let ty = self.random.pick(&[I8, I16, I32, I64]);
        let (array, depth) = (self.add_array(ty, Sharing::Alone), self.loops.len() - 1);
        let wanted = self.small_input(ty, &[10, 77, -3]);
        let stops = Trace::by_call((0..CALLS).map(|_| awkward_count(self.random)).collect());
        let is_reached =
            stops.combine(&Trace::new(move |point| point.iterations[depth]), |stop, it| (it == stop).into());
        self.points.retain(|&point| point.iterations[depth] <= stops.at(point));
        let subscript = self.resize(index, I64);
        let place = self.advance(&self.base(array), &subscript);
        for &point in self.points.iter().filter(|&&point| is_reached.at(point) != 0) {
            self.arrays[array].sentinels.push((point.call, subscript.at(point), Value::number(ty, wanted.at(point))));
        }
        let found = self.load(&place);
        self.drop_points_from(&is_reached);
        self.builder.compare("eq", &found, &wanted.value)
    }

    /// Each run of the innermost loop ends at the first point where `leaves` is not zero.
    fn drop_points_from(&mut self, leaves: &Trace) {
        let depth = self.loops.len() - 1;
        let is_same_run = |a: &Point, b: &Point| a.call == b.call && a.iterations[..depth] == b.iterations[..depth];
        let runs = self.points.chunk_by(is_same_run);
        self.points = runs.flat_map(|run| run.iter().copied().take_while(|&point| leaves.at(point) == 0)).collect();
    }
}
