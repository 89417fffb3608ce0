//! Lists, in one walk over a function, all that happens to each object that could share its memory with another.

use std::ops::Range;

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use crate::analysis::alias::{AliasAnalysis, Capture, Location, MemoryOp, ObjectKind};
use crate::analysis::{Cfg, FunctionRef, MAX_OFFSET, dereferenceable_bytes, effects};

id! {
    /// A stack slot, a `noalias` parameter or a constant, which is one end of a copy.
    pub(super) struct Object;
}

pub(super) struct ObjectData {
    pub value: Value,
    pub size: u32,
    pub align: Align,
    /// In order of time. A constant has none.
    pub events: Vec<Event>,
    /// Whether it is used in a way that no event describes.
    pub is_pinned: bool,
    /// The object that it has been put in, and how far in.
    pub host: Option<(Object, u32)>,
    /// Its type, if that is a struct with a name.
    pub structure: Option<Type>,
    /// Whether accesses that are no events may reach it: those of other functions, and those through escaped pointers.
    pub is_lent: bool,
}

impl ObjectData {
    pub fn slot(&self) -> Option<Inst> {
        self.value.as_inst()
    }
}

#[derive(Clone)]
pub(super) struct Event {
    pub inst: Inst,
    /// The index of the instruction, and that of its block, in reverse postorder.
    pub time: u32,
    pub block: u32,
    /// How many instructions up to and including this one may access escaped memory.
    pub foreign_accesses: u32,
    /// The bytes of the object that it concerns.
    pub range: Range<i64>,
    pub kind: EventKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum EventKind {
    Start,
    End,
    /// It may access any of the bytes.
    Access(MemoryAccess),
    /// It writes all of the bytes, and perhaps takes them from this far into an object.
    Overwrite(Option<(Object, i64)>),
    Capture(Capture),
}

impl EventKind {
    pub fn is_marker(self) -> bool {
        matches!(self, Self::Start | Self::End)
    }
}

/// A copy of a constant size, with an object and an offset for each end.
pub(super) type Candidate = [(Object, i64); 2];

#[derive(Default)]
pub(super) struct Events {
    pub objects: Table<Object, ObjectData>,
    pub candidates: Vec<Candidate>,
    /// For each block in reverse postorder, and then for the end, the `foreign_accesses` before it.
    pub foreign_accesses: Vec<u32>,
    pub inst_count: usize,
}

/// `None` if no copy has two ends that could be one.
pub(super) fn collect(
    function: FunctionRef<'_>,
    cfg: &Cfg,
    aliases: &AliasAnalysis,
    copies: &[Inst],
) -> Option<Events> {
    let body = function.body;
    let mut collector = Collector {
        function,
        aliases,
        events: Events::default(),
        of_slot: SideTable::default(),
        of_other: FxHashMap::default(),
        block: 0,
        foreign_accesses: 0,
    };
    copies.iter().for_each(|&copy| collector.note_candidate(copy));
    if collector.events.candidates.is_empty() {
        return None;
    }
    for &block in cfg.reverse_postorder() {
        collector.events.foreign_accesses.push(collector.foreign_accesses);
        body.insts(block).for_each(|inst| collector.visit(inst));
        collector.block += 1;
    }
    collector.events.foreign_accesses.push(collector.foreign_accesses);
    // Even where it never runs, a marker must name a whole slot.
    let unreachable = body.blocks().filter(|&block| !cfg.is_reachable(block)).flat_map(|block| body.insts(block));
    for marker in unreachable.filter(|&inst| effects::is_lifetime_marker(function.context, body, inst)) {
        collector.pin(body.operands(marker)[1]);
    }
    Some(collector.events)
}

struct Collector<'a> {
    function: FunctionRef<'a>,
    aliases: &'a AliasAnalysis,
    events: Events,
    of_slot: SideTable<Inst, Option<Object>>,
    of_other: FxHashMap<Value, Object>,
    block: u32,
    foreign_accesses: u32,
}

impl Collector<'_> {
    fn note_candidate(&mut self, inst: Inst) {
        let function = self.function;
        let Some(MemoryOp::Copy { to, from }) = self.aliases.memory_op(function, inst) else { return };
        let has_slot = to.kind == ObjectKind::Stack || from.kind == ObjectKind::Stack;
        if has_slot
            && function.type_of(to.base) == function.type_of(from.base)
            && let [Some(to_extent), Some(from_extent)] = [&to, &from].map(|end| self.extent(end))
        {
            let ends = [(to, to_extent), (from, from_extent)];
            let candidate = ends.map(|(end, extent)| (self.register(end.object, extent), end.offset.into()));
            self.events.candidates.push(candidate);
        }
    }

    /// The size and alignment of the object at one end of a copy, if it may be coalesced.
    fn extent(&self, end: &Location) -> Option<(u32, Align)> {
        let (context, body) = (self.function.context, self.function.body);
        let qualifies = match (end.kind, end.object.kind()) {
            (ObjectKind::Stack, ValueKind::Inst(slot)) => {
                let Op::Alloca { allocated, swifterror: false, .. } = body.op(slot) else { return None };
                effects::is_static_alloca(body, slot) && !self.function.is_scalable(allocated)
            }
            (ObjectKind::NoAliasParameter | ObjectKind::ReadOnlyParameter, _) => true,
            (ObjectKind::Constant, _) => {
                let global = end.object.as_global()?;
                context.globals[global].thread_local.is_none() && !context.is_interposable(global)
            }
            _ => false,
        };
        if !qualifies || end.base != end.object || end.size.is_none() {
            return None;
        }
        let (size, align) = dereferenceable_bytes(self.function, end.object)?;
        (1..MAX_OFFSET).contains(&size).then_some((size as u32, align))
    }

    fn register(&mut self, value: Value, (size, align): (u32, Align)) -> Object {
        let (structure, is_lent) = (self.structure(value), value.as_parameter().is_some());
        let data =
            || ObjectData { value, size, align, events: Vec::new(), is_pinned: false, host: None, structure, is_lent };
        let make = || self.events.objects.push(data());
        match value.as_inst() {
            Some(slot) => *self.of_slot[slot].get_or_insert_with(make),
            None => *self.of_other.entry(value).or_insert_with(make),
        }
    }

    fn structure(&self, object: Value) -> Option<Type> {
        let ty = if let Some(index) = object.as_parameter() {
            let attributes = self.function.parameter_attributes(index);
            attributes.ty(AttributeKind::StructRet).or(attributes.ty(AttributeKind::ByVal))?
        } else {
            let Op::Alloca { allocated, .. } = self.function.body.op(object.as_inst()?) else { return None };
            allocated
        };
        self.function.context.as_struct(ty)?.name.is_some().then_some(ty)
    }

    fn lend(&mut self, pointer: Value) {
        if let Some(object) = self.object(pointer) {
            self.events.objects[object].is_lent = true;
        }
    }

    /// The slot or parameter that `pointer` points into.
    #[inline]
    fn object(&self, pointer: Value) -> Option<Object> {
        if pointer.as_constant().is_some() {
            return None;
        }
        let object = self.aliases.object(self.function, pointer);
        match object.kind() {
            ValueKind::Inst(inst) => self.of_slot[inst],
            ValueKind::Parameter(_) => self.of_other.get(&object).copied(),
            _ => None,
        }
    }

    fn pin(&mut self, pointer: Value) {
        if let Some(object) = self.object(pointer) {
            self.events.objects[object].is_pinned = true;
        }
    }

    /// Without a `range`, the event concerns the whole object.
    fn add(&mut self, inst: Inst, pointer: Value, range: Option<Range<i64>>, kind: EventKind) {
        let Some(object) = self.object(pointer) else { return };
        let (time, data) = (self.events.inst_count as u32, &mut self.events.objects[object]);
        let range = range.unwrap_or(0..data.size.into());
        data.events.push(Event { inst, time, block: self.block, foreign_accesses: self.foreign_accesses, range, kind });
    }

    fn capture(&mut self, inst: Inst, pointer: Value, capture: Capture) {
        if capture.observes_address() || capture.allows_reading() {
            self.add(inst, pointer, None, EventKind::Capture(capture));
            self.lend(pointer);
        }
    }

    fn read(&mut self, inst: Inst, from: &Location) {
        self.add(inst, from.object, exact_range(from), EventKind::Access(MemoryAccess::Read));
    }

    fn write(&mut self, inst: Inst, to: &Location, source: Option<(Object, i64)>) {
        let range = exact_range(to);
        let kind = if range.is_some() { EventKind::Overwrite(source) } else { EventKind::Access(MemoryAccess::Write) };
        self.add(inst, to.object, range, kind);
    }

    fn visit(&mut self, inst: Inst) {
        let function = self.function;
        self.events.inst_count += 1;
        let Some(memory_op) = self.aliases.memory_op(function, inst) else { return self.visit_other(inst) };
        self.foreign_accesses += u32::from(may_access_escaped(&memory_op));
        match memory_op {
            MemoryOp::Load(from) => self.read(inst, &from),
            MemoryOp::Store(to) => {
                self.write(inst, &to, None);
                self.capture(inst, function.body.operands(inst)[0], Capture::ALL);
            }
            MemoryOp::Fill(to) => self.write(inst, &to, None),
            MemoryOp::Copy { to, from } => {
                let source = self.object(from.base).or_else(|| self.of_other.get(&from.base).copied());
                self.read(inst, &from);
                self.write(inst, &to, source.zip(exact_range(&from).map(|range| range.start)));
            }
            MemoryOp::Lifetime { slot, starts } => {
                self.add(inst, slot, None, if starts { EventKind::Start } else { EventKind::End })
            }
            MemoryOp::Call { .. } => self.visit_call(inst),
            MemoryOp::Barrier => function.body.operands(inst).iter().for_each(|&operand| self.pin(operand)),
        }
    }

    fn visit_call(&mut self, inst: Inst) {
        let function = self.function;
        let Some(call) = function.call(inst) else { return };
        // What an intrinsic says of a slot may hold of that slot alone, as with `llvm.invariant.start`.
        if call.intrinsic(function.context).is_some() {
            return function.body.operands(inst).iter().for_each(|&operand| self.pin(operand));
        }
        self.pin(call.callee);
        for (index, &argument) in call.arguments.iter().enumerate() {
            if self.object(argument).is_some() {
                let access = effects::argument_access(function.context, &call, index);
                self.add(inst, argument, None, EventKind::Access(access));
                self.lend(argument);
                self.capture(inst, argument, Capture::of(function.context, &call, index));
            }
        }
    }

    /// An instruction that accesses no memory.
    fn visit_other(&mut self, inst: Inst) {
        let (function, aliases) = (self.function, self.aliases);
        let operands = function.body.operands(inst);
        match function.body.op(inst) {
            Op::Binary(_) | Op::Br | Op::CondBr | Op::Switch => {}
            Op::Call(..) | Op::Invoke(_) => self.visit_call(inst),
            // The caller goes on, and may look at what it passed.
            Op::Resume => self.foreign_accesses += 1,
            Op::ICmp(predicate) => {
                let is_null_test = predicate.is_equality() && function.context.is_zero(operands[1]);
                if !is_null_test && self.object(operands[0]) != self.object(operands[1]) {
                    operands.iter().for_each(|&operand| self.capture(inst, operand, Capture::ADDRESS));
                }
            }
            _ => {
                let own = aliases.object(function, inst.into());
                for &operand in operands {
                    if self.object(operand).is_some() && aliases.object(function, operand) != own {
                        self.capture(inst, operand, Capture::ALL);
                    }
                }
            }
        }
    }
}

/// Which bytes of its object a location is.
fn exact_range(location: &Location) -> Option<Range<i64>> {
    let (start, size) = (i64::from(location.offset), location.size?);
    (location.base == location.object).then_some(start..start + i64::from(size))
}

fn may_access_escaped(memory_op: &MemoryOp) -> bool {
    match memory_op {
        MemoryOp::Load(at) | MemoryOp::Store(at) | MemoryOp::Fill(at) => at.kind == ObjectKind::Unknown,
        MemoryOp::Copy { to, from } => to.kind == ObjectKind::Unknown || from.kind == ObjectKind::Unknown,
        MemoryOp::Lifetime { .. } => false,
        MemoryOp::Call { .. } | MemoryOp::Barrier => true,
    }
}
