//! Follows variables through the allocated code. A variable is said to be somewhere only if it is there on all paths.
//!
//! The blocks are first walked until what holds on entry to each is settled, and then once more as they are emitted.

use std::collections::BTreeSet;

use bezoar_ir::{
    self as ir, AttachmentKind, Body, Context, Field, Id, Inst, Metadata, Record, RecordKind, SideTable, Table,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::holdings::{Binding, Holdings, Passed};
use super::{Meaning, Place, Point, Stretch, Subject};
use crate::allocate::{Allocation, Move};
use crate::frame::Slot;
use crate::machine::{Block, DebugValue, Exit, Function, Virtual};
use crate::registers::{Class, RegisterSet};

/// How often all blocks may be walked before variables are only followed within each.
const MAX_ROUNDS: usize = 12;
/// How far a phi is searched for the constant that one edge gives it.
const MAX_PHI_ENTRIES: usize = 8;
const FRAGMENT: u64 = ir::dwarf::OPERATIONS.value(b"DW_OP_LLVM_fragment").unwrap();

/// Some of a variable's bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fragment {
    pub offset: u32,
    pub size: u32,
}

impl Fragment {
    /// The operations of a `!DIExpression` that compute, and the part of the variable that they are about.
    pub fn split(elements: &[u64]) -> (&[u64], Option<Self>) {
        let mut next = 0;
        while let Some(rest @ [operation, ..]) = elements.get(next..) {
            if let [FRAGMENT, offset, size] = *rest {
                return (&elements[..next], Some(Self { offset: offset as u32, size: size as u32 }));
            }
            next += 1 + ir::dwarf::operand_count(*operation);
        }
        (elements, None)
    }

    pub fn end(self) -> u64 {
        u64::from(self.offset) + u64::from(self.size)
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        u64::from(self.offset) < other.end() && u64::from(other.offset) < self.end()
    }
}

#[derive(Clone, Copy, Default)]
enum Event {
    #[default]
    None,
    Bind(Meaning, DebugValue),
    Label(Subject),
}

pub(super) struct Variables<'a> {
    body: &'a Body,
    function: &'a Function,
    allocation: &'a Allocation,
    subjects: Vec<Subject>,
    events: SideTable<Record, Event>,
    /// The variables that are in one slot throughout.
    settled: Vec<Binding>,
    is_followed: SideTable<Virtual, bool>,
    entries: Table<Block, Option<Holdings>>,
    holdings: Holdings,
    block: Block,
    /// The first instruction of the block whose records have not been seen.
    next: Option<Inst>,
    open: Vec<(Binding, Point)>,
    closed: Vec<(Binding, Point, Point)>,
    labels: Vec<(Subject, Point)>,
}

/// Gives the current point. While entries are being settled there is none.
type Here<'h> = Option<&'h mut dyn FnMut() -> Point>;

impl<'a> Variables<'a> {
    pub fn new(context: &Context, body: &'a Body, function: &'a Function, allocation: &'a Allocation) -> Self {
        let (subjects, events, settled, is_followed, holdings, open, closed, labels) = Default::default();
        let (entries, block, next) = (Table::filled(None, function.blocks.len()), Block::new(0), None);
        let mut variables = Self {
            body,
            function,
            allocation,
            subjects,
            events,
            settled,
            is_followed,
            entries,
            holdings,
            block,
            next,
            open,
            closed,
            labels,
        };
        if variables.read_records(context) {
            variables.settle_entries();
        }
        variables
    }

    /// Says whether any variable moves.
    fn read_records(&mut self, context: &Context) -> bool {
        let (body, metadata) = (self.body, &context.metadata);
        let stores: FxHashSet<Metadata> =
            body.all_insts().filter_map(|inst| body.attachment(inst, AttachmentKind::ASSIGN_ID)).collect();
        let (mut numbers, mut bindings) = (FxHashMap::default(), Vec::new());
        for &(record, described) in &self.function.debug_values {
            let data = body.record(record);
            let inlined_at = metadata.as_debug(data.location).and_then(|it| it.reference(Field::InlinedAt));
            let subject = Subject { node: data.subject, inlined_at };
            let Some(expression) = data.expression else {
                self.events[record] = Event::Label(subject);
                continue;
            };
            let subject = *numbers.entry(subject).or_insert_with(|| {
                self.subjects.push(subject);
                self.subjects.len() as u32 - 1
            });
            let fragment = metadata.as_expression(expression).and_then(|elements| Fragment::split(elements).1);
            let first = body.record_operands(record).first().map(|&value| body.type_of(context, value));
            let width = first.and_then(ir::Type::int_width).unwrap_or(u32::MAX);
            let meaning =
                Meaning { subject, fragment, expression, is_address: data.kind == RecordKind::Declare, width };
            // Memory has the assigned value only if the store is still there.
            bindings.push(match data.assignment.filter(|(id, _)| stores.contains(id)) {
                Some((_, expression)) if described[1] != DebugValue::Nothing => {
                    (record, Meaning { expression, is_address: true, width: u32::MAX, ..meaning }, described[1])
                }
                _ => (record, meaning, described[0]),
            });
        }
        self.divide(&bindings)
    }

    /// Tells the variables that stay in their slots from those that have to be followed.
    fn divide(&mut self, bindings: &[(Record, Meaning, DebugValue)]) -> bool {
        let is_assignment = |record| self.body.record(record).kind == RecordKind::Assign;
        let mut moves = vec![false; self.subjects.len()];
        for &(record, meaning, _) in bindings {
            let is_declared = self.body.record(record).kind == RecordKind::Declare;
            moves[meaning.subject as usize] |= !(is_declared || (is_assignment(record) && meaning.is_address));
        }
        let (mut seen, mut any) = (FxHashSet::default(), false);
        for &(record, meaning, value) in bindings {
            let is_fixed = meaning.is_address && matches!(value, DebugValue::Slot(_));
            if is_fixed && !(is_assignment(record) && moves[meaning.subject as usize]) {
                let is_new = seen.insert((meaning.subject, meaning.fragment));
                self.settled.extend(is_new.then_some(Binding { meaning, value, location: None }));
                continue;
            }
            (self.events[record], any) = (Event::Bind(meaning, value), true);
            if let DebugValue::Register(register) = value {
                self.is_followed[register] = true;
            }
        }
        any
    }

    fn pairs(&self, from: Block, to: Block) -> impl Iterator<Item = (Virtual, Virtual)> + use<'a> {
        self.function.arguments(from).iter().copied().zip(self.function.parameters(to).iter().copied())
    }

    fn passed(&self, from: Block, to: Block) -> Vec<Passed> {
        let (body, blocks) = (self.body, &self.function.blocks);
        let source = blocks[if blocks[from].is_edge { self.function.predecessors[from][0] } else { from }].origin;
        let constant = |parameter: Virtual| {
            let phi = Some(Inst::new(parameter.index()))
                .filter(|phi| phi.index() < body.inst_id_count() && body.op(*phi) == ir::Op::Phi)?;
            body.incoming(phi).take(MAX_PHI_ENTRIES).find(|entry| entry.1 == source)?.0.as_constant()
        };
        let followed = self.pairs(from, to).filter(|pair| self.is_followed[pair.1]);
        followed.map(|(argument, parameter)| Passed { argument, parameter, constant: constant(parameter) }).collect()
    }

    fn settle_entries(&mut self) {
        let function = self.function;
        let jumps = || function.blocks.ids().filter(|&block| function.blocks[block].exit == Exit::Jump);
        for block in jumps().chain(jumps().rev()) {
            for (argument, parameter) in self.pairs(block, function.successors[block][0]) {
                if self.is_followed[argument] || self.is_followed[parameter] {
                    (self.is_followed[argument], self.is_followed[parameter]) = (true, true);
                }
            }
        }
        self.entries[Block::new(0)] = Some(Holdings::default());
        let (mut pending, mut visits) = (BTreeSet::from([Block::new(0)]), 0..MAX_ROUNDS * function.blocks.len());
        // Going on in order, and only then starting over, settles all loops of one depth together.
        while let Some(&block) = pending.range(self.block..).next().or(pending.first()) {
            if visits.next().is_none() {
                return self.entries.refill(None, function.blocks.len());
            }
            pending.remove(&block);
            self.walk(block);
            for &next in &function.successors[block] {
                let arriving = self.holdings.passing(&self.passed(block, next));
                let has_changed = match &mut self.entries[next] {
                    Some(known) => known.meet(&arriving),
                    unknown => unknown.replace(arriving).is_none(),
                };
                pending.extend(has_changed.then_some(next));
            }
        }
    }

    fn walk(&mut self, block: Block) {
        self.enter(block);
        let instructions = self.function.blocks[block].instructions;
        let mut moves = self.allocation.moves_from(instructions.start).iter().peekable();
        for index in instructions.range() {
            self.read_until(self.function.instructions[index].origin, None);
            while let Some(copy) = moves.next_if(|copy| copy.before as usize == index) {
                self.holdings.copy(copy.from, copy.to);
            }
            self.holdings.clobber(self.function.instructions[index].clobbers);
            self.write_results(index);
        }
    }

    pub fn enter(&mut self, block: Block) {
        let data = &self.function.blocks[block];
        self.holdings = self.entries[block].clone().unwrap_or_default();
        self.holdings.has_changed = true;
        (self.block, self.next) = (block, self.body.first_inst(data.origin).filter(|_| !data.is_edge));
    }

    /// Applies the records up to those of `origin`.
    fn read_until(&mut self, origin: Option<Inst>, mut here: Here) {
        let (body, Some(origin)) = (self.body, origin) else { return };
        if self.next.and_then(|next| body.previous_inst(next)) == Some(origin) {
            return;
        }
        while let Some(inst) = self.next {
            for record in body.records(inst) {
                match self.events[record] {
                    Event::None => {}
                    Event::Bind(meaning, value) => self.holdings.bind(meaning, value),
                    Event::Label(label) => self.labels.extend(here.as_mut().map(|here| (label, here()))),
                }
            }
            self.next = body.next_inst(inst);
            if inst == origin {
                break;
            }
        }
    }

    fn write_results(&mut self, index: usize) {
        let locations = &self.allocation.locations[self.function.instructions[index].operands.range()];
        for (operand, &location) in self.function.operands(index).iter().zip(locations) {
            if !operand.is_read() {
                self.holdings.overwrite(location);
                if self.is_followed[operand.register] {
                    self.holdings.hold(location, operand.register);
                }
            }
        }
    }

    pub fn approach(&mut self, origin: Option<Inst>, here: &mut dyn FnMut() -> Point) {
        self.read_until(origin, Some(here));
    }

    pub fn copy(&mut self, copy: &Move, here: &mut dyn FnMut() -> Point) {
        self.note_changes(here);
        self.holdings.copy(copy.from, copy.to);
    }

    pub fn instruction(&mut self, index: usize, here: &mut dyn FnMut() -> Point) {
        self.note_changes(here);
        // A debugger may look at the frame while a callee runs, or while the epilogue restores registers.
        let leaves =
            self.function.blocks[self.block].exit == Exit::Leave && index == self.function.terminator(self.block);
        let all = RegisterSet::class(Class::Integer) | RegisterSet::class(Class::Float);
        self.holdings.clobber(if leaves { all } else { self.function.instructions[index].clobbers });
        self.note_changes(&mut || Point { is_inside: true, ..here() });
        self.write_results(index);
    }

    fn note_changes(&mut self, here: &mut dyn FnMut() -> Point) {
        let bindings = &self.holdings.bindings;
        if !std::mem::take(&mut self.holdings.has_changed) || self.open.iter().map(|it| &it.0).eq(bindings) {
            return;
        }
        let (point, mut before) = (here(), std::mem::take(&mut self.open));
        // Both lists are mostly in the same order, so the searches are short.
        before.reverse();
        for &binding in bindings {
            let known = before.iter().rposition(|it| it.0 == binding).map(|index| before.remove(index));
            self.open.push(known.unwrap_or((binding, point)));
        }
        self.closed.extend(before.into_iter().map(|(binding, start)| (binding, start, point)));
    }

    #[allow(clippy::type_complexity, reason = "these are three fields of a trace")]
    pub fn finish(
        self,
        end: Point,
        offset: &dyn Fn(Slot) -> i32,
    ) -> (Vec<Subject>, Vec<Stretch>, Vec<(Subject, Point)>) {
        let settled = self.settled.into_iter().map(|binding| (binding, Point::START));
        let all = settled.chain(self.open).map(|(binding, start)| (binding, start, end)).chain(self.closed);
        let stretch = |(Binding { meaning, value, location }, start, end)| {
            let place = match value {
                DebugValue::Slot(slot) => Place::Frame(offset(slot)),
                DebugValue::Constant(constant) => Place::Constant(constant),
                _ => Place::of(location?, offset),
            };
            Some(Stretch { meaning, place, start, end })
        };
        let mut stretches: Vec<Stretch> = all.filter_map(stretch).collect();
        stretches.sort_by_key(|stretch| (stretch.meaning.subject, stretch.start));
        (self.subjects, stretches, self.labels)
    }
}
