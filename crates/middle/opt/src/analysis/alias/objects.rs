//! Underlying objects and escape analysis: which object each pointer is derived from, and when each of the function's
//! own objects is first captured.
//!
//! An instruction's *time* is its index in reverse postorder. An escape inside a cycle counts from the start of the
//! cycle, so no instruction with an earlier time can run after it. An object may escape for reading only, as it does
//! when Rust passes a shared reference to it.

use std::ops::RangeInclusive;

use bezoar_ir::{AttributeKind, Block, Call, Constant, ConstantKind, Context, Id, Inst, Op, Type, Value, ValueKind};
use smallvec::{SmallVec, smallvec};

use super::scopes::{Declarations, declared_scopes};
use crate::analysis::effects::{argument_has, result_has};
use crate::analysis::{Cfg, FunctionRef, MAX_POINTER_STEPS, effects};

/// How many values are followed to see whether a phi or a select stays within one object.
const MAX_MERGED_POINTERS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Stack,
    /// The result of a `noalias` call.
    NoAliasCall,
    /// A `noalias` or `byval` parameter.
    NoAliasParameter,
    /// A `noalias` parameter that is also `readonly`, so that nothing writes to what is read through it.
    ReadOnlyParameter,
    Global,
    /// A global that is never written.
    Constant,
    Parameter,
    Unknown,
}

impl ObjectKind {
    #[inline]
    pub fn of(function: FunctionRef<'_>, object: Value) -> Self {
        let context = function.context;
        match object.kind() {
            ValueKind::Inst(inst) => match function.body.op(inst) {
                Op::Alloca { .. } => Self::Stack,
                _ if function.call(inst).is_some_and(|call| result_has(context, &call, AttributeKind::NoAlias)) => {
                    Self::NoAliasCall
                }
                _ => Self::Unknown,
            },
            ValueKind::Parameter(index) => {
                let attributes = function.parameter_attributes(index);
                let is_exclusive = attributes.has(AttributeKind::NoAlias) || attributes.has(AttributeKind::ByVal);
                // While a coroutine is suspended, its caller may write.
                let is_suspendable = || function.attributes().has(AttributeKind::PresplitCoroutine);
                if !is_exclusive {
                    Self::Parameter
                } else if attributes.has(AttributeKind::ReadOnly) && !is_suspendable() {
                    Self::ReadOnlyParameter
                } else {
                    Self::NoAliasParameter
                }
            }
            _ => match object.as_global().and_then(|global| context.globals[global].as_variable()) {
                Some(variable) if variable.constant => Self::Constant,
                Some(_) => Self::Global,
                None => Self::Unknown,
            },
        }
    }

    /// Whether, until it escapes, only this function can name the object.
    #[inline]
    pub fn is_local(self) -> bool {
        matches!(self, Self::Stack | Self::NoAliasCall | Self::NoAliasParameter | Self::ReadOnlyParameter)
    }

    /// Whether the object differs from all other identified ones.
    #[inline]
    pub fn is_identified(self) -> bool {
        !matches!(self, Self::Parameter | Self::Unknown)
    }
}

/// The time of an instruction that is unreachable, or newer than the analysis.
const NEVER: u32 = u32::MAX - 1;
const UNKNOWN_TIMES: [u32; 2] = [NEVER; 2];

/// From what time on an object may be read, and written, through pointers that are not plainly derived from it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Escape {
    pub for_reading: u32,
    pub for_writing: u32,
}

impl Escape {
    /// Later even than [`NEVER`].
    const NONE: Self = Self::at(u32::MAX);

    const fn at(time: u32) -> Self {
        Self { for_reading: time, for_writing: time }
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    /// For a pointer that is derived from another, the object.
    object: Option<Value>,
    time: u32,
    escape: Escape,
}

#[derive(PartialEq)]
pub(super) struct UnderlyingObjects {
    insts: Vec<Entry>,
    parameter_escapes: Vec<Escape>,
    /// For each block, the times of its first and its last instruction.
    block_times: Vec<[u32; 2]>,
    /// The stretches of time within which control may go backwards, latest first.
    cycles: Vec<RangeInclusive<u32>>,
    pub declarations: Declarations,
    pub calls_setjmp: bool,
}

impl UnderlyingObjects {
    pub fn new(function: FunctionRef<'_>, cfg: &Cfg) -> Self {
        let body = function.body;
        let mut objects = Self {
            insts: vec![Entry { object: None, time: NEVER, escape: Escape::NONE }; body.inst_id_count()],
            parameter_escapes: vec![Escape::NONE; body.parameters.len()],
            block_times: vec![UNKNOWN_TIMES; body.block_id_count()],
            cycles: Vec::new(),
            declarations: Declarations::default(),
            calls_setjmp: false,
        };
        let mut time = 0;
        for &block in cfg.reverse_postorder() {
            let start = time;
            for inst in body.insts(block) {
                objects.visit(function, inst, time);
                time += 1;
            }
            objects.block_times[block.index()] = [start, time - 1];
        }
        objects.find_escapes(function, cfg);
        objects
    }

    #[inline]
    fn visit(&mut self, function: FunctionRef<'_>, inst: Inst, time: u32) {
        self.insts[inst.index()] = Entry { object: self.derive(function, inst), time, escape: Escape::NONE };
        let Some(call) = function.call(inst) else { return };
        self.calls_setjmp |= effects::returns_twice(function.context, &call);
        if let Some(list) = declared_scopes(function.context, function.body, inst) {
            self.declarations.add(function.context, list, time);
        }
    }

    fn find_escapes(&mut self, function: FunctionRef<'_>, cfg: &Cfg) {
        // The earliest time that a jump from this block or a later one leads back to, directly or not. A `longjmp`
        // may lead anywhere.
        let (mut cycle_start, mut cycle) = (if self.calls_setjmp { 0 } else { NEVER }, Vec::<Block>::new());
        for &block in cfg.reverse_postorder().iter().rev() {
            let start_of = |block: &Block| self.block_times[block.index()][0];
            let start = start_of(&block);
            cycle_start = cfg.successors(block).iter().map(start_of).fold(cycle_start, u32::min);
            if cycle_start > start {
                self.note_escapes(function, block, NEVER);
            } else {
                cycle.push(block);
            }
            if cycle_start == start {
                self.cycles.push(start..=self.block_times[cycle[0].index()][1]);
                cycle.drain(..).for_each(|member| self.note_escapes(function, member, cycle_start));
            }
        }
    }

    pub fn cycle_at(&self, time: u32) -> Option<&RangeInclusive<u32>> {
        self.cycles.get(self.cycles.partition_point(|cycle| *cycle.start() > time)).filter(|it| it.contains(&time))
    }

    /// The times from one instruction to another. Of a new one nothing is known.
    pub fn span(&self, [first, second]: [u32; 2]) -> RangeInclusive<u32> {
        if first.max(second) == NEVER { 0..=NEVER } else { first.min(second)..=first.max(second) }
    }

    /// The times of all that may run between two instructions, in either order.
    pub fn span_with_cycles(&self, times: [u32; 2]) -> RangeInclusive<u32> {
        let (start, end) = self.span(times).into_inner();
        self.cycle_at(start).map_or(start, |cycle| *cycle.start())
            ..=self.cycle_at(end).map_or(end, |cycle| *cycle.end())
    }

    /// For blocks in reverse postorder.
    pub fn span_of_blocks(&self, blocks: &[Block]) -> RangeInclusive<u32> {
        let times =
            |block: Option<&Block>| *block.and_then(|it| self.block_times.get(it.index())).unwrap_or(&UNKNOWN_TIMES);
        self.span([times(blocks.first())[0], times(blocks.last())[1]])
    }

    #[inline]
    pub fn of(&self, function: FunctionRef<'_>, mut pointer: Value) -> Value {
        // Only instructions that are newer than the table, and constant expressions, need steps.
        loop {
            pointer = match pointer.kind() {
                ValueKind::Inst(inst) => match self.insts.get(inst.index()) {
                    Some(entry) => return entry.object.unwrap_or(pointer),
                    None if matches!(function.body.op(inst), Op::GetElementPtr { .. }) => {
                        function.body.operands(inst)[0]
                    }
                    None => return pointer,
                },
                ValueKind::Constant(constant) => match function.context.constant_kind(constant) {
                    ConstantKind::Expression(it) if matches!(it.op, Op::GetElementPtr { .. }) => it.operands[0].into(),
                    _ => return pointer,
                },
                _ => return pointer,
            };
        }
    }

    #[inline]
    pub fn time(&self, inst: Inst) -> u32 {
        self.insts.get(inst.index()).map_or(NEVER, |entry| entry.time)
    }

    #[inline]
    pub fn escape(&self, object: Value) -> Escape {
        match object.kind() {
            ValueKind::Inst(inst) => self.insts.get(inst.index()).map_or(Escape::at(0), |entry| entry.escape),
            ValueKind::Parameter(index) => self.parameter_escapes[index as usize],
            _ => Escape::at(0),
        }
    }

    fn derive(&self, function: FunctionRef<'_>, inst: Inst) -> Option<Value> {
        match function.body.op(inst) {
            _ if !function.body[inst].ty.is_pointer() => None,
            Op::GetElementPtr { .. } => Some(self.of(function, function.body.operands(inst)[0])),
            Op::Phi | Op::Select => self.common_object(function, inst),
            _ => None,
        }
    }

    /// The one object that all the pointers merged by a phi or a select are derived from, apart from null.
    fn common_object(&self, function: FunctionRef<'_>, merge: Inst) -> Option<Value> {
        let body = function.body;
        let mut merges: SmallVec<[Inst; 8]> = smallvec![merge];
        let mut common = None;
        let mut followed = 0;
        let mut next = 0;
        while let Some(&merge) = merges.get(next) {
            next += 1;
            let skipped = usize::from(body.op(merge) == Op::Select);
            for &operand in body.operands(merge)[skipped..].iter().filter(|operand| operand.as_block().is_none()) {
                followed += 1;
                if followed > MAX_MERGED_POINTERS {
                    return None;
                }
                let source = self.visited_base(function, operand)?;
                match source.as_inst().filter(|&inst| self.time(inst) == NEVER) {
                    Some(inst) if merges.contains(&inst) => {}
                    Some(inst) if matches!(body.op(inst), Op::Phi | Op::Select) => merges.push(inst),
                    Some(_) => return None,
                    None if is_invalid_null(function, operand) => {}
                    None if common.is_some_and(|common| common != self.of(function, source)) => return None,
                    None => common = Some(self.of(function, source)),
                }
            }
        }
        common
    }

    /// Steps back over the `getelementptr` instructions that the walk has not reached yet.
    fn visited_base(&self, function: FunctionRef<'_>, mut pointer: Value) -> Option<Value> {
        for _ in 0..MAX_POINTER_STEPS {
            let is_step =
                |&it: &Inst| self.time(it) == NEVER && matches!(function.body.op(it), Op::GetElementPtr { .. });
            let Some(inst) = pointer.as_inst().filter(is_step) else { return Some(pointer) };
            pointer = function.body.operands(inst)[0];
        }
        None
    }

    fn note_escapes(&mut self, function: FunctionRef<'_>, block: Block, cycle_start: u32) {
        let body = function.body;
        for inst in body.insts(block) {
            let (operands, time) = (body.operands(inst), self.time(inst).min(cycle_start));
            match body.op(inst) {
                // Comparing addresses hands out no right to access memory.
                Op::Binary(_) | Op::ICmp(_) | Op::Br | Op::CondBr | Op::Switch | Op::Ret => {}
                Op::Load(access) if !access.volatile => {}
                Op::Store(access) if !access.volatile => self.note_escape(function, operands[0], time, || Capture::ALL),
                Op::GetElementPtr { .. } if body[inst].ty.is_pointer() => {}
                Op::Phi | Op::Select if body[inst].ty.is_pointer() => {
                    let own = self.of(function, inst.into());
                    for &operand in operands {
                        if self.of(function, operand) != own {
                            self.note_escape(function, operand, time, || Capture::ALL);
                        }
                    }
                }
                Op::Phi => {}
                _ => {
                    for (index, &operand) in operands.iter().enumerate() {
                        self.note_escape(function, operand, time, || match function.call(inst) {
                            Some(call) if index > 0 => Capture::of(function.context, &call, index - 1),
                            _ => Capture::ALL,
                        });
                    }
                }
            }
        }
    }

    /// `capture` is only asked if `value` may point into one of the function's own objects.
    #[inline]
    fn note_escape(&mut self, function: FunctionRef<'_>, value: Value, time: u32, capture: impl FnOnce() -> Capture) {
        if value.as_constant().is_some() {
            return;
        }
        let escape = match self.of(function, value).kind() {
            ValueKind::Inst(inst) => match function.body.op(inst) {
                Op::Alloca { .. } | Op::Call(..) | Op::Invoke(_) | Op::CallBr(_) => {
                    &mut self.insts[inst.index()].escape
                }
                _ => return,
            },
            ValueKind::Parameter(index) => &mut self.parameter_escapes[index as usize],
            _ => return,
        };
        if escape.for_writing <= time || !function.type_of(value).is_pointer() {
            return;
        }
        let capture = capture();
        if capture.allows_reading() {
            escape.for_reading = escape.for_reading.min(time);
        }
        if capture.allows_writing() {
            escape.for_writing = time;
        }
    }
}

/// Whether `pointer` is null where no object can lie.
#[inline]
pub(super) fn is_invalid_null(function: FunctionRef<'_>, pointer: Value) -> bool {
    pointer == Constant::NULL.into() && !function.null_is_valid(Type::PTR)
}

/// What an instruction may keep of a pointer, as the bits of the `captures` attribute.
#[derive(Clone, Copy, PartialEq)]
pub struct Capture(u64);

impl Capture {
    pub const NONE: Self = Self(0);
    pub const ADDRESS: Self = Self(0b0011_0011);
    pub const ALL: Self = Self(0b1111_1111);

    /// What a call keeps of an argument, or of a bundle's operand after them.
    pub fn of(context: &Context, call: &Call<'_>, index: usize) -> Self {
        if index >= call.arguments.len() {
            return if call.intrinsic(context) == Some(bezoar_ir::Intrinsic::Assume) { Self::NONE } else { Self::ALL };
        }
        let stated =
            |list| context.parameter_attributes(list, index).number(AttributeKind::Captures).unwrap_or(Self::ALL.0);
        match stated(call.site.attributes) & stated(call.callee_attributes(context)) {
            bits if bits != 0 && !argument_has(context, call, index, AttributeKind::ByVal) => Self(bits),
            // Whatever its declaration says, the result points into the same object.
            _ if call.intrinsic(context) == Some(bezoar_ir::Intrinsic::ExperimentalGcGetPointerBase) => Self::ALL,
            _ => Self::NONE,
        }
    }

    /// Whether more is learnt of the address than whether it is null.
    pub fn observes_address(self) -> bool {
        self.0 & 0b0010_0010 != 0
    }

    pub fn allows_reading(self) -> bool {
        self.0 & 0b1100_1100 != 0
    }

    pub fn allows_writing(self) -> bool {
        self.0 & 0b1000_1000 != 0
    }
}

/// Whether the right to access memory through an argument ends with the call.
pub fn is_provenance_uncaptured(context: &Context, call: &Call<'_>, index: usize) -> bool {
    !Capture::of(context, call, index).allows_reading()
}
