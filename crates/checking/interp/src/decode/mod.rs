//! Translates a function into operations on slots, when it is first called.
//!
//! Each value gets slots of its own in the frame. A comparison is fused into its branch, and an address into its load
//! or store, if that is its only use. An instruction that has no fast handler gets an operation that asks for the
//! general path.

mod access;
mod compute;
mod control;

use bezoar_ir::{self as ir, Body, ConstantKind, Context, Global, Id, Inst, Intrinsic, Type, Value, ValueKind};
use bezoar_semantics::Promise;

use crate::check::Check;
use crate::machine::{CallSite, Code, Handler, JumpTable, Machine, Op, Task};
use crate::registers::Source;
use crate::stop::Result;
use crate::{Watched, fast};

/// The most operations that run without a look at the fuel.
const MAX_RUN: usize = 128;
/// The most slots of a value that gets operations for each.
const MAX_LANES: u32 = 32;

struct Decoder<'a, 'm> {
    machine: &'a mut Machine<'m>,
    body: &'m Body,
    code: Code<'m>,
    use_counts: Vec<u32>,
    /// The first slot that no value has.
    free: Source,
    uncounted: Uncounted,
    fixups: Vec<control::Fixup>,
    /// Each with the operation that is to get its address.
    jump_tables: Vec<(usize, JumpTable)>,
    /// The operations that call, and so need the size of the frame once that is known.
    calls: Vec<usize>,
    is_fast: bool,
}

/// What has been decoded since the last operation that takes fuel.
#[derive(Clone, Copy, Default)]
struct Uncounted {
    instructions: u16,
    operations: usize,
}

pub fn is_assembly(context: &Context, callee: Value) -> bool {
    callee
        .as_constant()
        .is_some_and(|constant| matches!(context.constant_kind(constant), ConstantKind::InlineAssembly(_)))
}

impl<'m> Machine<'m> {
    pub fn decode(&mut self, global: Global, body: &'m Body) -> Result<Code<'m>> {
        let site = self.thread.site;
        let first_site = self.process.add_sites(global, body.inst_id_count());
        let is_fast = !matches!(self.process.options.watch, Some((Watched::Instructions, _)));
        let mut decoder = Decoder {
            machine: self,
            body,
            code: Code::new(global, body, first_site),
            use_counts: vec![0; body.inst_id_count()],
            free: Source::default(),
            uncounted: Uncounted::default(),
            fixups: Vec::new(),
            jump_tables: Vec::new(),
            calls: Vec::new(),
            is_fast,
        };
        decoder.lay_out()?;
        decoder.blocks()?;
        let code = decoder.finish();
        self.thread.site = site;
        Ok(code)
    }
}

impl<'m> Decoder<'_, 'm> {
    /// Fills in what is only known once all operations are there.
    fn finish(mut self) -> Code<'m> {
        self.code.frame_size = self.free.offset();
        for call in self.calls {
            self.code.ops[call].numbers[1] = self.code.frame_size;
        }
        for (op, table) in self.jump_tables {
            self.code.ops[op].numbers[0] = std::ptr::from_ref(self.machine.process.arena.alloc(table)) as u64;
        }
        self.code
    }

    fn reserve(&mut self, count: u32) -> Result<Source> {
        if self.free.at(count).offset() > 1 << 28 {
            return Err(self.machine.cannot_run("the values of this function take too much room"));
        }
        let destination = self.free;
        self.free = destination.at(count);
        Ok(destination)
    }

    /// Zero for a type that cannot be held, which the general path refuses if it is reached.
    fn slot_count(&mut self, ty: Type) -> u32 {
        self.machine.process.shapes.slot_count(ty).unwrap_or(0)
    }

    fn lay_out(&mut self) -> Result {
        let (context, body) = (self.machine.context, self.body);
        for &ty in body.parameters.iter().chain([&Type::PTR]) {
            let count = self.slot_count(ty);
            let destination = self.reserve(count)?;
            self.code.parameter_slots.push(destination);
        }
        for inst in body.all_insts() {
            let count = self.slot_count(body[inst].ty);
            self.code.result_slots[inst.index()] = self.reserve(count)?;
            for used in body.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
                self.use_counts[used.index()] += 1;
            }
            if body.intrinsic(context, inst) == Some(Intrinsic::LifetimeStart)
                && let Some(object) = body.operands(inst)[1].as_inst()
            {
                self.code.has_lifetime[object.index()] = true;
            }
        }
        Ok(())
    }

    fn type_of(&self, value: Value) -> Type {
        self.body.type_of(self.machine.context, value)
    }

    /// `None` for a constant that cannot be made, which the general path then refuses if it is reached.
    fn source(&mut self, value: Value) -> Option<Source> {
        match value.kind() {
            ValueKind::Inst(inst) => Some(self.code.result_slot(inst)),
            ValueKind::Parameter(index) => Some(self.code.parameter_slots[index as usize]),
            ValueKind::Constant(constant) => self.machine.constant_source(constant).ok(),
            ValueKind::Block(_) | ValueKind::Metadata(_) => Some(Source::default()),
        }
    }

    fn push(&mut self, handler: Handler, out: Source, sources: &[Source]) -> &mut Op {
        let mut op = Op::new(handler, self.machine.thread.site, out);
        op.sources[..sources.len()].copy_from_slice(sources);
        self.uncounted.operations += 1;
        self.code.ops.push_mut(op)
    }

    /// An operation that takes the fuel for the instructions since the last such one.
    fn push_counting(&mut self, handler: Handler, out: Source, sources: &[Source]) -> &mut Op {
        let cost = self.uncounted.instructions;
        self.push(handler, out, sources).cost = cost;
        self.uncounted = Uncounted::default();
        self.code.ops.last_mut().expect("one was just pushed")
    }

    /// Makes the operations since the last task into one.
    fn close(&mut self, task: Task) {
        self.code.tasks.resize(self.code.ops.len(), (task, self.code.ops.len() as u32));
    }

    fn general(&mut self, task: Task) {
        self.push_counting(fast::control::general, Source::default(), &[]);
        self.close(task);
    }

    fn instruction(&mut self, inst: Inst) -> Result {
        let (body, op) = (self.body, self.body.op(inst));
        self.machine.thread.site = self.code.site(inst);
        self.uncounted.instructions += 1;
        if self.uncounted.operations.max(self.uncounted.instructions.into()) > MAX_RUN {
            self.push_counting(fast::control::jump, Source::default(), &[]).targets[0] = 1;
            self.close(Task::Instruction);
        }
        let is_volatile = matches!(op, ir::Op::Load(access) | ir::Op::Store(access) if access.volatile);
        let is_watched = !self.is_fast || (is_volatile && self.machine.process.options.watch.is_some());
        let is_observed_first = op.is_terminator() || op.call_site().is_some();
        if is_watched && is_observed_first {
            self.general(Task::Observe);
        }
        if self.code.is_fused[inst.index()] || (op == ir::Op::Phi && body[inst].flags.is_empty()) {
            return Ok(());
        }
        let has_fast_path = self.try_fast_path(inst);
        if !has_fast_path && op.call_site().is_some() {
            self.call(inst);
        } else if !has_fast_path {
            self.push_counting(fast::control::general, Source::default(), &[]);
        }
        self.close(Task::Instruction);
        self.check_result(inst);
        if is_watched && !is_observed_first {
            self.general(Task::Observe);
        }
        if matches!(op, ir::Op::Invoke(_) | ir::Op::CallBr(_)) {
            self.jump(
                body.block_of(inst),
                body.successors(body.block_of(inst)).next().expect("a call has a normal target"),
            );
        }
        Ok(())
    }

    /// Adds nothing unless all of the instruction has fast handlers.
    fn try_fast_path(&mut self, inst: Inst) -> bool {
        if !self.is_fast {
            return false;
        }
        let (start, uncounted) = (self.code.ops.len(), self.uncounted);
        let is_complete = self.fast(inst).is_some();
        if !is_complete {
            self.code.ops.truncate(start);
            self.uncounted = uncounted;
        }
        is_complete
    }

    fn fast(&mut self, inst: Inst) -> Option<()> {
        match self.body.op(inst) {
            ir::Op::Load(_) | ir::Op::Store(_) | ir::Op::GetElementPtr { .. } | ir::Op::Alloca { .. } => {
                self.access(inst)
            }
            ir::Op::Call(..) => self.block_access(inst).or_else(|| self.intrinsic(inst)),
            op if op.is_terminator() => self.terminator(inst),
            _ => self.compute(inst),
        }
    }

    /// Operations that let only those slots of `value` pass that keep `promise`.
    fn checks(&mut self, promise: &Promise, ty: Type, value: Source) {
        if promise.is_empty() {
            return;
        }
        let check = (!promise.is_kept_if_clean()).then(|| {
            std::ptr::from_ref(self.machine.process.arena.alloc(Check::new(promise, self.machine.context, ty))) as u64
        });
        for index in 0..self.slot_count(ty) {
            self.push(fast::control::check, Source::default(), &[value.at(index)]).numbers[0] = check.unwrap_or(0);
        }
    }

    fn check_result(&mut self, inst: Inst) {
        let (context, body) = (self.machine.context, self.body);
        let call = body.as_call(context, inst);
        if call.as_ref().is_some_and(|call| call.has(context, ir::AttributeKind::NoReturn)) {
            return self.general(Task::Returned);
        } else if call.is_some() && !body[inst].flags.is_empty() {
            return self.general(Task::ResultPromise);
        }
        let lists = call.iter().flat_map(|call| [call.site.attributes, call.callee_attributes(context)]);
        let mut promises: Vec<_> = lists.map(|list| Promise::of_attributes(context.result_attributes(list))).collect();
        if !body.attachments(inst).is_empty() {
            promises.push(Promise::of_metadata(context, body, inst));
        }
        // A load that must be defined has seen to that itself.
        promises.retain(|promise| call.is_some() || !promise.is_kept_if_clean());
        promises.dedup();
        for promise in &promises {
            self.checks(promise, body[inst].ty, self.code.result_slot(inst));
        }
        self.close(Task::ResultPromise);
    }

    fn call(&mut self, inst: Inst) {
        let destination = self.code.result_slot(inst);
        let Some((callee, arguments)) = self.call_sources(inst) else {
            self.push_counting(fast::control::general, destination, &[]);
            return;
        };
        let site =
            self.machine.process.arena.alloc(CallSite::new(self.machine.process.arena.alloc_slice_copy(&arguments)));
        self.calls.push(self.code.ops.len());
        self.push_counting(fast::control::call, destination, &[callee]).numbers[0] = std::ptr::from_ref(site) as u64;
    }

    /// The callee and the slots of all arguments. `None` unless a function is called, with operands that can be made.
    fn call_sources(&mut self, inst: Inst) -> Option<(Source, Vec<Source>)> {
        let context = self.machine.context;
        let call = self.body.as_call(context, inst)?;
        if call.intrinsic(context).is_some() || is_assembly(context, call.callee) {
            return None;
        }
        let mut arguments = Vec::new();
        for &argument in call.arguments {
            let first = self.source(argument)?;
            arguments.extend((0..self.slot_count(self.type_of(argument))).map(|index| first.at(index)));
        }
        Some((self.source(call.callee)?, arguments))
    }
}
