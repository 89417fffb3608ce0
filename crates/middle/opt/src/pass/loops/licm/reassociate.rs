//! Reassociation by loop depth: gathers the invariant operands of a tree of one associative operation, or the invariant
//! parts of an address, and combines them before the outermost loop that they do not vary in.
//!
//! The new intermediate results may wrap where the old ones did not, so they have no such flags. The standard pipelines
//! therefore wait with this until the vectoriser has run.

use bezoar_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{CanonicalLoop, FunctionRef, LoopNest, count_uses, effects};
use crate::pass::reassociate::operation;
use crate::utility::{constants, debug, edges};

/// How deep a tree is taken apart.
const MAX_DEPTH: u32 = 6;

/// Returns how many trees and addresses changed.
pub(super) fn run(
    context: &Context,
    global: Global,
    body: &mut Body,
    nest: &LoopNest,
    splits_addresses: bool,
) -> usize {
    let loops = super::allowed_loops(context, body, nest);
    let (uses, index_uses, hoisted) = (count_uses(body), SideTable::default(), FxHashMap::default());
    let mut state =
        Reassociator { context, global, body, nest, uses, index_uses, is_extended: SideTable::default(), hoisted };
    let mut count = 0;
    for loop_ in loops.iter().filter(|loop_| loop_.is_innermost()) {
        let insts: Vec<Inst> = loop_.insts(state.body).collect();
        insts.iter().rev().for_each(|&inst| state.note_uses(inst));
        // What only some iterations compute is not worth a register.
        let runs_always = |body: &Body, inst| body.parent(inst).is_some_and(|block| loop_.dominates_latch(block));
        for &inst in insts.iter().rev() {
            if runs_always(state.body, inst) {
                let is_split = splits_addresses && state.split_address(loop_, inst).is_some();
                let is_done = is_split || state.hoist_reciprocal(loop_, inst).is_some();
                count += usize::from(is_done || state.regroup(loop_, inst).is_some());
            }
        }
    }
    count
}

/// An instruction in a preheader, by all that makes it equal to another.
type Hoisted = (Block, Op, Flags, SmallVec<[Value; 2]>);

struct Reassociator<'a> {
    context: &'a Context,
    global: Global,
    body: &'a mut Body,
    nest: &'a LoopNest,
    uses: SideTable<Inst, u32>,
    /// How many of a value's uses only lead to the indices of addresses.
    index_uses: SideTable<Inst, u32>,
    /// Whether a value is extended to a wider one, for which later passes need its flags.
    is_extended: SideTable<Inst, bool>,
    /// The instructions that were put into preheaders.
    hoisted: FxHashMap<Hoisted, Value>,
}

/// An operand of a tree or of an index.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    is_negated: bool,
}

/// An address, as an invariant pointer plus terms that each count elements of some type.
#[derive(Default)]
struct Address {
    invariant: SmallVec<[(Type, Term); 4]>,
    varying: SmallVec<[(Type, Term); 2]>,
    bytes: i64,
}

/// Building and removing instructions.
impl Reassociator<'_> {
    fn function(&self) -> FunctionRef<'_> {
        FunctionRef { context: self.context, global: self.global, body: self.body }
    }

    fn build(&mut self, next: Inst, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        operands.iter().filter_map(|operand| operand.as_inst()).for_each(|used| self.uses[used] += 1);
        let inst = Builder::before(self.context, self.body, next).inst(op, ty, operands);
        self.body[inst].flags = flags;
        inst.into()
    }

    /// Builds a part of `root` from invariant operands, as far out as they allow.
    fn hoist(&mut self, loop_: &CanonicalLoop<'_>, root: Inst, op: Op, flags: Flags, operands: &[Value]) -> Value {
        let around = |inner: &CanonicalLoop<'_>| self.nest.get(inner.loops.loops[inner.id].parent?);
        let is_left = |outer: &CanonicalLoop<'_>| operands.iter().all(|&it| outer.is_invariant(self.body, it));
        let outermost = std::iter::successors(around(loop_), around).take_while(is_left).last();
        let key = (outermost.map_or(loop_.preheader, |outer| outer.preheader), op, flags, operands.into());
        if let Some(&known) = self.hoisted.get(&key) {
            return known;
        }
        let ty = if matches!(op, Op::Cast(_)) { self.index_type() } else { self.function().type_of(operands[0]) };
        let made = self.build(edges::terminator(self.body, key.0), op, flags, ty, operands);
        let location = self.body.location(root).map(|location| debug::without_line(self.context, location));
        self.body.set_location(made.as_inst().expect("it has just been built"), location);
        self.hoisted.insert(key, made);
        made
    }

    /// Makes `root` another operation with the same result, and removes what only it used.
    fn rewrite(&mut self, root: Inst, op: Op, flags: Flags, operands: [Value; 2]) {
        let mut released: SmallVec<[Value; 8]> = self.body.operands(root).into();
        operands.iter().filter_map(|operand| operand.as_inst()).for_each(|used| self.uses[used] += 1);
        (self.body[root].op, self.body[root].flags) = (op, flags);
        self.body.set_operands(root, &operands);
        while let Some(value) = released.pop() {
            let Some(inst) = value.as_inst() else { continue };
            self.uses[inst] -= 1;
            if self.uses[inst] == 0 && effects::is_arithmetic(self.body.op(inst)) {
                released.extend_from_slice(self.body.operands(inst));
                self.body.remove_inst(inst);
            }
        }
    }

    /// How many loops surround a value's definition.
    fn depth(&self, value: Value) -> u32 {
        let block = value.as_inst().map(|inst| self.body.block_of(inst));
        block.map_or(0, |block| self.nest.loops.depth(block))
    }
}

/// Addresses.
impl Reassociator<'_> {
    fn index_type(&self) -> Type {
        Type::int(self.context.index_width(Type::PTR))
    }

    /// The element type, pointer and index of a `getelementptr` that has one index.
    fn step(&self, inst: Inst) -> Option<(Type, Value, Value)> {
        let (Op::GetElementPtr { source }, &[base, index]) = (self.body.op(inst), self.body.operands(inst)) else {
            return None;
        };
        let function = self.function();
        let is_plain = self.body[inst].ty == Type::PTR && function.type_of(index) == self.index_type();
        (is_plain && !function.is_scalable(source)).then_some((source, base, index))
    }

    fn is_only_an_index(&self, inst: Inst) -> bool {
        self.index_uses[inst] >= self.uses[inst]
    }

    /// The users of `inst` must have been noted already.
    fn note_uses(&mut self, inst: Inst) {
        let operands = self.body.operands(inst);
        if let (Op::Cast(CastOp::SExt | CastOp::ZExt), Some(narrow)) =
            (self.body.op(inst), operands.first().and_then(|it| it.as_inst()))
        {
            self.is_extended[narrow] = true;
        }
        let indices = match self.body.op(inst) {
            _ if self.step(inst).is_some() => &operands[1..],
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::Cast(CastOp::SExt) if self.is_only_an_index(inst) => {
                operands
            }
            _ => &[],
        };
        indices.iter().filter_map(|index| index.as_inst()).for_each(|index| self.index_uses[index] += 1);
    }

    fn split_address(&mut self, loop_: &CanonicalLoop<'_>, root: Inst) -> Option<()> {
        let (mut address, mut pointer) = (Address::default(), Value::from(root));
        for _ in 0..MAX_DEPTH {
            if loop_.is_invariant(self.body, pointer) {
                break;
            }
            let inst = pointer.as_inst()?;
            let (element, base, index) = self.step(inst)?;
            if inst != root && self.uses[inst] > 1 {
                return None;
            }
            self.add_index(loop_, &mut address, element, Term { value: index, is_negated: false }, 0);
            pointer = base;
        }
        let is_gain = !address.invariant.is_empty() && address.varying.iter().all(|(_, term)| !term.is_negated);
        if !is_gain || address.varying.is_empty() || !loop_.is_invariant(self.body, pointer) {
            return None;
        }
        self.rebuild_address(loop_, root, pointer, address)
    }

    fn add_index(&self, loop_: &CanonicalLoop<'_>, address: &mut Address, element: Type, term: Term, depth: u32) {
        if let Some(count) = self.context.as_i64(term.value) {
            let bytes = count.wrapping_mul(self.context.alloc_size(element) as i64);
            address.bytes = address.bytes.wrapping_add(if term.is_negated { bytes.wrapping_neg() } else { bytes });
        } else if loop_.is_invariant(self.body, term.value) {
            address.invariant.push((element, term));
        } else {
            let before = (address.invariant.len(), address.bytes, address.varying.len());
            if depth < MAX_DEPTH {
                self.parts_of_index(term).for_each(|part| self.add_index(loop_, address, element, part, depth + 1));
            }
            if (address.invariant.len(), address.bytes) == (before.0, before.1) {
                address.varying.truncate(before.2);
                address.varying.push((element, term));
            }
        }
    }

    /// A term that is narrower than an index stands for its sign extension.
    fn parts_of_index(&self, term: Term) -> impl Iterator<Item = Term> {
        let node = term.value.as_inst().filter(|&inst| self.is_only_an_index(inst));
        let is_exact =
            |inst: Inst| self.body[inst].ty == self.index_type() || self.body[inst].flags.contains(Flags::NSW);
        let (operands, subtracts) = match node.map(|inst| (inst, self.body.op(inst))) {
            Some((inst, Op::Cast(CastOp::SExt))) => (self.body.operands(inst), false),
            Some((inst, Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)))) if is_exact(inst) => {
                (self.body.operands(inst), op == BinaryOp::Sub)
            }
            _ => (&[][..], false),
        };
        let part = move |(&value, is_subtracted)| Term { value, is_negated: term.is_negated != is_subtracted };
        operands.iter().zip([false, subtracts]).map(part)
    }

    fn rebuild_address(&mut self, loop_: &CanonicalLoop<'_>, root: Inst, base: Value, address: Address) -> Option<()> {
        let Address { mut invariant, varying, bytes } = address;
        let (index_type, none, extend) = (self.index_type(), Flags::empty(), Op::Cast(CastOp::SExt));
        let mut steps = SmallVec::<[(Type, Value); 4]>::new();
        for (source, Term { value, .. }) in varying {
            let is_narrow = self.function().type_of(value) != index_type;
            steps.push((source, if is_narrow { self.build(root, extend, none, index_type, &[value]) } else { value }));
        }
        if bytes != 0 {
            steps.push((Type::I8, self.context.int(index_type, bytes).into()));
        }
        invariant.sort_by_key(|(_, term)| self.depth(term.value));
        let mut pointer = base;
        for (source, Term { mut value, is_negated }) in invariant {
            if self.function().type_of(value) != index_type {
                value = self.hoist(loop_, root, extend, none, &[value]);
            }
            if is_negated {
                let zero = self.context.int(index_type, 0).into();
                value = self.hoist(loop_, root, Op::Binary(BinaryOp::Sub), none, &[zero, value]);
            }
            pointer = self.hoist(loop_, root, Op::GetElementPtr { source }, none, &[pointer, value]);
        }
        let (last, index) = steps.pop()?;
        for (source, index) in steps {
            pointer = self.build(root, Op::GetElementPtr { source }, none, Type::PTR, &[pointer, index]);
        }
        self.rewrite(root, Op::GetElementPtr { source: last }, none, [pointer, index]);
        Some(())
    }
}

/// A tree of one operation, whose other nodes are in the root's block and have no other use.
struct Tree<'a> {
    loop_: &'a CanonicalLoop<'a>,
    root: Inst,
    op: BinaryOp,
    /// What the new nodes may still promise.
    flags: Flags,
    invariant: SmallVec<[Term; 4]>,
}

/// Sums, products and bitwise operations.
impl Reassociator<'_> {
    fn regroup(&mut self, loop_: &CanonicalLoop<'_>, root: Inst) -> Option<()> {
        let (op, flags) = (operation(self.body, root)?, Flags::FAST - Flags::NNAN - Flags::NINF);
        if self.is_extended[root] && self.body[root].flags.intersects(Flags::NSW | Flags::NUW) {
            return None;
        }
        let mut tree = Tree { loop_, root, op, flags, invariant: SmallVec::new() };
        self.survey(&mut tree, Term { value: root.into(), is_negated: false }, 0);
        // An integer constant is added for nothing, as a part of an address or of another addition.
        let is_free = |term: &&Term| op == BinaryOp::Add && self.context.as_i64(term.value).is_some();
        let has_variable = tree.invariant.iter().any(|term| term.value.as_constant().is_none());
        if !has_variable || tree.invariant.iter().filter(|term| !is_free(term)).count() < 2 {
            return None;
        }
        let rest = self.varying_part(&tree, root.into(), 0)?;
        tree.invariant.sort_by_key(|term| (term.value.as_constant().is_some(), self.depth(term.value)));
        let mut total = tree.invariant[0];
        for &term in &tree.invariant[1..] {
            let (op, operands, is_negated) = tree.combine(total, term);
            total = Term { value: self.hoist(loop_, root, op, tree.flags, &operands), is_negated };
        }
        // The leftmost leaf is not negated, so neither is the side that has it.
        let (op, operands, _) = tree.combine(rest, total);
        self.rewrite(root, op, tree.flags, operands);
        Some(())
    }

    fn hoist_reciprocal(&mut self, loop_: &CanonicalLoop<'_>, quotient: Inst) -> Option<()> {
        let InstData { op, ty, flags, .. } = self.body[quotient];
        let (Op::Binary(BinaryOp::FDiv), &[dividend, divisor]) = (op, self.body.operands(quotient)) else {
            return None;
        };
        if !flags.contains(Flags::ARCP) || divisor.as_constant().is_some() || !loop_.is_invariant(self.body, divisor) {
            return None;
        }
        let (one, flags) = (constants::float_one(self.context, ty)?.into(), flags - Flags::NNAN - Flags::NINF);
        let reciprocal = self.hoist(loop_, quotient, op, flags, &[one, divisor]);
        self.rewrite(quotient, Op::Binary(BinaryOp::FMul), flags, [dividend, reciprocal]);
        Some(())
    }

    /// The node that gives `value`, with its two operands.
    fn node(&self, tree: &Tree<'_>, value: Value, depth: u32) -> Option<(Inst, [Term; 2])> {
        let inst = value.as_inst().filter(|&inst| depth < MAX_DEPTH && operation(self.body, inst) == Some(tree.op))?;
        let is_own =
            inst == tree.root || (self.uses[inst] == 1 && self.body.parent(inst) == self.body.parent(tree.root));
        let [left, right] = self.body.first_operands(inst);
        let subtracts = self.body.op(inst) == Op::Binary(BinaryOp::Sub);
        is_own
            .then_some((inst, [Term { value: left, is_negated: false }, Term { value: right, is_negated: subtracts }]))
    }

    /// Lists the invariant leaves.
    fn survey(&self, tree: &mut Tree<'_>, term: Term, depth: u32) {
        if tree.loop_.is_invariant(self.body, term.value) {
            tree.invariant.push(term);
        } else if let Some((node, operands)) = self.node(tree, term.value, depth) {
            tree.flags &= self.body[node].flags;
            for operand in operands {
                self.survey(tree, Term { is_negated: operand.is_negated != term.is_negated, ..operand }, depth + 1);
            }
        }
    }

    /// A subtree without its invariant leaves. It keeps its shape, which may have been chosen for speed.
    fn varying_part(&mut self, tree: &Tree<'_>, value: Value, depth: u32) -> Option<Term> {
        if tree.loop_.is_invariant(self.body, value) {
            return None;
        }
        let Some((node, operands)) = self.node(tree, value, depth) else {
            return Some(Term { value, is_negated: false });
        };
        let parts = operands.map(|operand| {
            let part = self.varying_part(tree, operand.value, depth + 1)?;
            Some(Term { is_negated: part.is_negated != operand.is_negated, ..part })
        });
        let [Some(left), Some(right)] = parts else { return parts[0].or(parts[1]) };
        let (op, operands, is_negated) = tree.combine(left, right);
        Some(Term { value: self.build(node, op, tree.flags, self.body[node].ty, &operands), is_negated })
    }
}

impl Tree<'_> {
    /// The instruction that joins two terms, and whether it gives the negation of their sum.
    fn combine(&self, first: Term, second: Term) -> (Op, [Value; 2], bool) {
        match (first.is_negated, second.is_negated) {
            (false, true) => (Op::Binary(BinaryOp::Sub), [first.value, second.value], false),
            (true, false) => (Op::Binary(BinaryOp::Sub), [second.value, first.value], false),
            (both, _) => (Op::Binary(self.op), [first.value, second.value], both),
        }
    }
}
