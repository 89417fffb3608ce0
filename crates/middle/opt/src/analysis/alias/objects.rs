//! Underlying objects and escape analysis: which object each pointer is derived from, and when each of the function's
//! own objects is first captured.
//!
//! An instruction's *time* is its index in reverse postorder. An escape inside a cycle counts from the start of the
//! cycle, so no instruction with an earlier time can run after it.

use bezoar_ir::{AttributeKind, Block, Call, ConstantKind, Context, Id, Inst, Op, Table, Value, ValueKind};
use smallvec::{SmallVec, smallvec};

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
                if is_exclusive { Self::NoAliasParameter } else { Self::Parameter }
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
        matches!(self, Self::Stack | Self::NoAliasCall | Self::NoAliasParameter)
    }

    /// Whether the object differs from all other identified ones.
    #[inline]
    pub fn is_identified(self) -> bool {
        !matches!(self, Self::Parameter | Self::Unknown)
    }
}

const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    /// For a pointer that is derived from another, the object.
    object: Option<Value>,
    time: u32,
    escape: u32,
}

#[derive(PartialEq)]
pub(super) struct UnderlyingObjects {
    insts: Vec<Entry>,
    parameter_escapes: Vec<u32>,
}

impl UnderlyingObjects {
    pub fn new(function: FunctionRef<'_>, cfg: &Cfg) -> Self {
        let body = function.body;
        let mut objects = Self {
            insts: vec![Entry { object: None, time: NEVER, escape: NEVER }; body.inst_id_count()],
            parameter_escapes: vec![NEVER; body.parameters.len()],
        };
        let order = cfg.reverse_postorder();
        let mut starts = Table::filled(0, body.block_id_count());
        let (mut time, mut returns_twice) = (0, false);
        for &block in order {
            starts[block] = time;
            for inst in body.insts(block) {
                objects.insts[inst.index()] = Entry { object: objects.derive(function, inst), time, escape: NEVER };
                returns_twice |=
                    function.call(inst).is_some_and(|call| effects::returns_twice(function.context, &call));
                time += 1;
            }
        }
        // The earliest time that a jump from this block or a later one leads back to, directly or not. A `longjmp`
        // may lead anywhere.
        let (mut cycle_start, mut cycle) = (if returns_twice { 0 } else { NEVER }, Vec::<Block>::new());
        for &block in order.iter().rev() {
            cycle_start = cfg.successors(block).iter().map(|&next| starts[next]).fold(cycle_start, u32::min);
            if cycle_start > starts[block] {
                objects.note_escapes(function, block, NEVER);
            } else {
                cycle.push(block);
            }
            if cycle_start == starts[block] {
                cycle.drain(..).for_each(|member| objects.note_escapes(function, member, cycle_start));
            }
        }
        objects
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
    pub fn escape_time(&self, object: Value) -> Option<u32> {
        let time = match object.kind() {
            ValueKind::Inst(inst) => self.insts.get(inst.index()).map_or(0, |entry| entry.escape),
            ValueKind::Parameter(index) => self.parameter_escapes[index as usize],
            _ => 0,
        };
        (time != NEVER).then_some(time)
    }

    fn derive(&self, function: FunctionRef<'_>, inst: Inst) -> Option<Value> {
        match function.body.op(inst) {
            _ if !function.body[inst].ty.is_pointer() => None,
            Op::GetElementPtr { .. } => Some(self.of(function, function.body.operands(inst)[0])),
            Op::Phi | Op::Select => self.common_object(function, inst),
            _ => None,
        }
    }

    /// The one object that all the pointers merged by a phi or a select are derived from.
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
                Op::Store(access) if !access.volatile => self.escape(function, operands[0], time),
                Op::GetElementPtr { .. } if body[inst].ty.is_pointer() => {}
                Op::Phi | Op::Select if body[inst].ty.is_pointer() => {
                    let own = self.of(function, inst.into());
                    for &operand in operands {
                        if self.of(function, operand) != own {
                            self.escape(function, operand, time);
                        }
                    }
                }
                _ => {
                    let call = function.call(inst);
                    for (index, &operand) in operands.iter().enumerate() {
                        let is_uncaptured =
                            |call| index > 0 && is_provenance_uncaptured(function.context, &call, index - 1);
                        if operand.as_constant().is_none()
                            && function.type_of(operand).is_pointer()
                            && !call.is_some_and(is_uncaptured)
                        {
                            self.escape(function, operand, time);
                        }
                    }
                }
            }
        }
    }

    #[inline]
    fn escape(&mut self, function: FunctionRef<'_>, pointer: Value, time: u32) {
        if pointer.as_constant().is_some() {
            return;
        }
        let escape = match self.of(function, pointer).kind() {
            ValueKind::Inst(inst) => &mut self.insts[inst.index()].escape,
            ValueKind::Parameter(index) => &mut self.parameter_escapes[index as usize],
            _ => return,
        };
        *escape = time.min(*escape);
    }
}

/// Whether the right to access memory through an argument ends with the call.
pub fn is_provenance_uncaptured(context: &Context, call: &Call<'_>, index: usize) -> bool {
    const PROVENANCE: u64 = 0b1100_1100;
    captures(context, call, index) & PROVENANCE == 0
}

/// Whether a call may learn more of an argument's address than whether it is null.
pub fn observes_address(context: &Context, call: &Call<'_>, index: usize) -> bool {
    const ADDRESS_BEYOND_NULL: u64 = 0b0010_0010;
    captures(context, call, index) & ADDRESS_BEYOND_NULL != 0
}

/// The bits of the `captures` attribute that hold of an argument, or of a bundle's operand after them.
fn captures(context: &Context, call: &Call<'_>, index: usize) -> u64 {
    if index >= call.arguments.len() {
        return if call.intrinsic(context) == Some(bezoar_ir::Intrinsic::Assume) { 0 } else { !0 };
    }
    let stated = |list| context.parameter_attributes(list, index).number(AttributeKind::Captures).unwrap_or(!0);
    match stated(call.site.attributes) & stated(call.callee_attributes(context)) {
        bits if bits != 0 && !argument_has(context, call, index, AttributeKind::ByVal) => bits,
        // Whatever its declaration says, the result points into the same object.
        _ if call.intrinsic(context) == Some(bezoar_ir::Intrinsic::ExperimentalGcGetPointerBase) => !0,
        _ => 0,
    }
}
