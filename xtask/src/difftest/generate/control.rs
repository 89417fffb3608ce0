//! Branches, switches, counted loops, and graphs of any shape.

use super::Dialect;
use super::builder::{Block, Builder, Counter};
use super::signature::Inlining;
use super::types::{I8, I32, Type, Value, list};

/// No block runs more often than this in one call.
const MAX_REPEATS: u32 = 64;

impl Builder<'_> {
    /// Writes `block`, which goes on to `join`.
    fn arm(&mut self, block: Block, join: Block, is_empty: bool) {
        let types = self.parameter_types(join);
        self.enter(block);
        let results = self.scoped(|builder| {
            if is_empty {
                return types.iter().map(|&ty| builder.constant(ty)).collect();
            }
            builder.some_statements();
            builder.operands(&types)
        });
        self.jump(join, &results);
    }

    pub fn conditional(&mut self) {
        let (condition, types) = (self.condition(), self.some_types(2));
        let (yes, join) = (self.new_block(&[]), self.new_block(&types));
        if self.random.one_in(2) {
            let results = self.operands(&types);
            self.branch(&condition, (yes, &[]), (join, &results));
        } else {
            let no = self.new_block(&[]);
            self.branch(&condition, (yes, &[]), (no, &[]));
            self.arm(no, join, self.random.one_in(4));
        }
        self.arm(yes, join, false);
        let results = self.enter(join);
        self.keep_all(results);
    }

    /// Dense or sparse, and often only choosing among constants, as a table could.
    pub fn switch(&mut self) {
        let ty = self.type_where(|ty| !ty.is_float() && !ty.is_vector() && ty.width() >= 8, I32);
        let (span, stride) = (self.random.pick(&[4, 8, 16]), self.random.pick(&[1, 1, 1, 2, 3, 13]));
        let (first, value) = (self.random.pick(&[0, 0, -3, 120, self.random.bits() as i128 >> 1]), self.value(ty));
        let mut key = self.with_number("and", &value, span - 1);
        if (stride, first) != (1, 0) {
            key = self.with_number("mul", &key, stride);
            key = self.with_number("add", &key, first);
        }
        let arms: Vec<Block> = (0..self.random.within(2..=6)).map(|_| self.new_block(&[])).collect();
        let (is_exhaustive, mut cases) = (self.random.one_in(4) && self.dialect > Dialect::Kernel, String::new());
        for case in 0..span {
            if is_exhaustive || !self.random.one_in(4) {
                let label = self.edge(self.random.pick(&arms), &[]);
                cases += &format!(" {}, {label}", Value::number(ty, first + case * stride));
            }
        }
        let default = if is_exhaustive { self.new_block(&[]) } else { arms[0] };
        let label = self.edge(default, &[]);
        self.emit(format!("switch {key}, {label} [{cases} ]"));
        if is_exhaustive {
            self.enter(default);
            self.emit("unreachable");
        }
        let (join, is_table) = (self.new_block(&self.some_types(2)), self.random.one_in(2));
        arms.into_iter().for_each(|arm| self.arm(arm, join, is_table));
        let results = self.enter(join);
        self.keep_all(results);
    }

    /// Counts up or down, a constant or a computed number of times, and may leave early.
    pub fn counted_loop(&mut self) {
        let bound = self.random.pick(&[1, 2, 3, 4, 4, 8, 8, 16, 33]);
        if self.repeats * bound > MAX_REPEATS {
            return;
        }
        let ty = Type::integer(self.random.pick(&[8, 16, 32, 32, 64, 64]));
        let last = if self.random.one_in(2) { self.index_below(bound) } else { Value::number(I32, bound - 1) };
        let (last, zero, goes_up) = (self.resize(&last, ty, "zext"), Value::number(ty, 0), !self.random.one_in(4));
        let (start, end) =
            if goes_up { (zero, self.with_number("add", &last, 1)) } else { (last, Value::number(ty, -1)) };
        let types = self.some_types(3);
        let (header, exit) = (self.new_block(&[&[ty], &types[..]].concat()), self.new_block(&types));
        let initial = self.operands(&types);
        self.jump(header, &[vec![start], initial].concat());
        let (mut carried, tests_first) = (self.enter(header), self.random.one_in(2));
        let counter = carried.remove(0);
        let ends = self.random.word(if goes_up { "eq uge sge" } else { "eq sle" });
        if tests_first {
            let is_done = self.compare(ends, &counter, &end);
            self.leave_if(&is_done, exit, &carried);
        }
        self.repeats *= bound;
        let carried =
            self.scoped(|builder| builder.loop_body(Counter { value: counter.clone(), bound }, carried, exit));
        let step = self.random.pick(if goes_up { &["add", "add nsw", "add nuw nsw"] } else { &["sub", "sub nsw"][..] });
        let next = self.with_number(step, &counter, 1);
        let again = [vec![next.clone()], carried.clone()].concat();
        if tests_first {
            self.jump(header, &again);
        } else {
            let is_done = self.compare(ends, &next, &end);
            self.branch(&is_done, (exit, &carried), (header, &again));
        }
        self.repeats /= bound;
        let results = self.enter(exit);
        self.keep_all(results);
    }

    /// Returns what the next turn gets.
    fn loop_body(&mut self, counter: Counter, carried: Vec<Value>, exit: Block) -> Vec<Value> {
        let types = self.parameter_types(exit);
        self.keep(counter.value.clone());
        self.counters.push(counter);
        self.keep_all(carried);
        self.some_statements();
        if self.random.one_in(4) {
            let (condition, results) = (self.condition(), self.operands(&types));
            self.leave_if(&condition, exit, &results);
            self.some_statements();
        }
        types.into_iter().map(|ty| self.value(ty)).collect()
    }

    /// Blocks that branch to each other at random until their fuel runs out. It has two entries, so its loops are often
    /// irreducible.
    pub fn graph(&mut self) {
        let fuel = self.random.within(3..=8);
        if self.repeats * fuel > MAX_REPEATS {
            return;
        }
        let types = self.some_types(3);
        let count = self.random.within(2..=if self.dialect == Dialect::Kernel { 2 } else { 4 });
        let nodes: Vec<Block> = (0..count).map(|_| self.new_block(&[&[I8], &types[..]].concat())).collect();
        let (exit, initial) = (self.new_block(&types), self.operands(&types));
        self.go_to_either([nodes[0], self.random.pick(&nodes)], &[vec![Value::number(I8, fuel)], initial].concat());
        self.repeats *= fuel;
        for (index, &node) in nodes.iter().enumerate() {
            let mut carried = self.enter(node);
            let fuel = self.with_number("sub", &carried.remove(0), 1);
            let carried: Vec<Value> = self.scoped(|builder| {
                builder.keep_all(carried);
                builder.some_statements();
                types.iter().map(|&ty| builder.value(ty)).collect()
            });
            let is_spent = self.compare("eq", &fuel, &Value::number(I8, 0));
            self.leave_if(&is_spent, exit, &carried);
            let successors = [nodes[(index + 1) % nodes.len()], self.random.pick(&nodes)];
            self.go_to_either(successors, &[vec![fuel], carried].concat());
        }
        self.repeats /= fuel;
        let results = self.enter(exit);
        self.keep_all(results);
    }

    fn go_to_either(&mut self, [yes, no]: [Block; 2], arguments: &[Value]) {
        let condition = self.condition();
        let may_take_addresses = self.dialect > Dialect::Kernel && self.signature.inlining != Inlining::Always;
        if !may_take_addresses || !self.random.one_in(12) {
            return self.branch(&condition, (yes, arguments), (no, arguments));
        }
        let addresses = [yes, no].map(|block| format!("ptr blockaddress({}, {block})", self.signature.name));
        let address = self.define(format!("select {condition}, {}", list(addresses)));
        let labels = [yes, no].map(|block| self.edge(block, arguments));
        self.emit(format!("indirectbr ptr {address}, [{}]", list(labels)));
    }

    /// Assumes, under a branch, what the branch has shown.
    pub fn assumption(&mut self) {
        let ty = self.type_where(|ty| !ty.is_float() && !ty.is_vector(), I32);
        let (left, right, join) = (self.value(ty), self.operand(ty), self.new_block(&[]));
        let (leaving, implied) = self.random.pick(&[("ne", "eq"), ("uge", "ult"), ("sge", "ne"), ("slt", "sge")]);
        let leaves = self.compare(leaving, &left, &right);
        self.leave_if(&leaves, join, &[]);
        self.scoped(|builder| {
            let holds = builder.compare(implied, &left, &right);
            builder.emit(format!("call void @llvm.assume({holds})"));
            builder.keep(left);
            builder.some_statements();
        });
        self.jump(join, &[]);
        self.enter(join);
    }
}
