//! Translates a function into operations on slots, when it is first called.

mod access;
mod compute;
mod control;

use bezoar_ir::{self as ir, Block, Body, Global, Id, Inst, Intrinsic, Type, Value, ValueKind};
use bezoar_semantics::Promise;
use rustc_hash::FxHashMap;

use crate::Watched;
use crate::call;
use crate::fast::control::Cases;
use crate::fast::{self, Handler, Op, Source};
use crate::machine::Machine;
use crate::promise::Check;
use crate::stop::Result;
use crate::value::Site;

/// The most operations that run without a look at the fuel.
const MAX_RUN: usize = 128;
/// The most slots of a value that gets operations for each.
const MAX_LANES: u32 = 32;

/// What the general path has to do for an operation.
#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Instruction,
    /// Holds the result to its attributes and metadata.
    ResultPromise,
    /// Follows a call that must not return.
    Returned,
    Observe,
}

#[allow(clippy::vec_box)]
pub struct Code<'m> {
    pub global: Global,
    pub body: &'m Body,
    pub homes: Vec<Source>,
    /// The first slots of the frame, in order. One more follows them, which points to any variadic arguments.
    pub parameter_homes: Vec<Source>,
    pub frame_size: u64,
    /// The instructions that have no operation, because that of their one user takes them in.
    pub is_deferred: Vec<bool>,
    /// The `alloca`s that wait for a `llvm.lifetime.start`.
    pub has_lifetime: Vec<bool>,
    first_site: Site,
    ops: Vec<Op>,
    /// For each operation, its task and the first operation that is no part of that.
    tasks: Vec<(Task, u32)>,
    edges: FxHashMap<(Block, Block), u32>,
    /// Operations hold the addresses of these.
    cases: Vec<Box<Cases>>,
    calls: Vec<Box<call::Site<'m>>>,
}

impl Code<'_> {
    #[inline(always)]
    pub fn start(&self) -> &Op {
        &self.ops[0]
    }

    pub fn site(&self, inst: Inst) -> Site {
        Site(self.first_site.0 + inst.index() as u32)
    }

    pub fn inst(&self, site: Site) -> Inst {
        Inst::new((site.0 - self.first_site.0) as usize)
    }

    pub fn task(&self, op: &Op) -> (Task, Option<&Op>) {
        let (task, next) = self.tasks[self.ops.element_offset(op).expect("the operation is of this code")];
        (task, self.ops.get(next as usize))
    }

    pub fn edge(&self, from: Block, to: Block) -> &Op {
        &self.ops[self.edges[&(from, to)] as usize]
    }
}

struct Decoder<'a, 'm> {
    machine: &'a mut Machine<'m>,
    body: &'m Body,
    code: Code<'m>,
    use_counts: Vec<u32>,
    /// The first slot that no value has.
    free: Source,
    /// Instructions and operations since the last one that counts.
    unpaid: (u16, usize),
    links: Vec<control::Link>,
    /// The operations that call, and so need the size of the frame once that is known.
    calls: Vec<usize>,
    is_fast: bool,
}

impl<'m> Machine<'m> {
    pub fn decode(&mut self, global: Global, body: &'m Body) -> Result<Code<'m>> {
        let (count, first_site, site) = (body.inst_id_count(), self.next_site, self.site);
        self.next_site.0 += count as u32;
        self.first_sites.push((first_site, global));
        let (parameter_homes, ops, tasks, edges, cases, calls) = Default::default();
        let (homes, is_deferred, has_lifetime) =
            (vec![Source::default(); count], vec![false; count], vec![false; count]);
        let code = Code {
            global,
            body,
            homes,
            parameter_homes,
            frame_size: 0,
            is_deferred,
            has_lifetime,
            first_site,
            ops,
            tasks,
            edges,
            cases,
            calls,
        };
        let is_fast = !matches!(self.options.watch, Some((Watched::Instructions, _)));
        let mut decoder = Decoder {
            machine: self,
            body,
            code,
            use_counts: vec![0; count],
            free: Source::default(),
            unpaid: (0, 0),
            links: Vec::new(),
            calls: Vec::new(),
            is_fast,
        };
        decoder.lay_out()?;
        decoder.blocks()?;
        let code = decoder.code;
        self.site = site;
        Ok(code)
    }
}

impl<'m> Decoder<'_, 'm> {
    fn reserve(&mut self, count: u32) -> Result<Source> {
        if self.free.at(count).offset() > 1 << 28 {
            return Err(self.machine.cannot("the values of this function take too much room"));
        }
        let home = self.free;
        self.free = home.at(count);
        Ok(home)
    }

    /// Zero for a type that cannot be held, which the general path refuses if it is reached.
    fn slot_count(&mut self, ty: Type) -> u32 {
        self.machine.shapes.slot_count(ty).unwrap_or(0)
    }

    fn lay_out(&mut self) -> Result {
        let (context, body) = (self.machine.context, self.body);
        for &ty in body.parameters.iter().chain([&Type::PTR]) {
            let count = self.slot_count(ty);
            let home = self.reserve(count)?;
            self.code.parameter_homes.push(home);
        }
        for inst in body.all_insts() {
            let count = self.slot_count(body[inst].ty);
            self.code.homes[inst.index()] = self.reserve(count)?;
            body.operands(inst)
                .iter()
                .filter_map(|operand| operand.as_inst())
                .for_each(|used| self.use_counts[used.index()] += 1);
            if body.intrinsic(context, inst) == Some(Intrinsic::LifetimeStart) {
                body.operands(inst)[1]
                    .as_inst()
                    .into_iter()
                    .for_each(|slot| self.code.has_lifetime[slot.index()] = true);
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
            ValueKind::Inst(inst) => Some(self.code.homes[inst.index()]),
            ValueKind::Parameter(index) => Some(self.code.parameter_homes[index as usize]),
            ValueKind::Constant(constant) => self.machine.constant_source(constant).ok(),
            ValueKind::Block(_) | ValueKind::Metadata(_) => Some(Source::default()),
        }
    }

    fn push(&mut self, handler: Handler, out: Source, sources: &[Source]) -> &mut Op {
        let mut op = Op { out, ..Op::new(handler, self.machine.site) };
        op.sources[..sources.len()].copy_from_slice(sources);
        self.unpaid.1 += 1;
        self.code.ops.push_mut(op)
    }

    /// An operation that pays for those before it.
    fn push_paying(&mut self, handler: Handler, out: Source, sources: &[Source]) -> &mut Op {
        let cost = self.unpaid.0;
        self.push(handler, out, sources).cost = cost;
        self.unpaid = (0, 0);
        self.code.ops.last_mut().expect("one was just pushed")
    }

    /// Makes the operations since the last task into one.
    fn close(&mut self, task: Task) {
        self.code.tasks.resize(self.code.ops.len(), (task, self.code.ops.len() as u32));
    }

    fn general(&mut self, task: Task) {
        self.push_paying(fast::control::general, Source::default(), &[]);
        self.close(task);
    }

    fn instruction(&mut self, inst: Inst) -> Result {
        let (body, op) = (self.body, self.body.op(inst));
        (self.machine.site, self.unpaid.0) = (self.code.site(inst), self.unpaid.0 + 1);
        if self.unpaid.1.max(self.unpaid.0.into()) > MAX_RUN {
            self.push_paying(fast::control::jump, Source::default(), &[]).ways[0] = 1;
            self.close(Task::Instruction);
        }
        let is_volatile = matches!(op, ir::Op::Load(access) | ir::Op::Store(access) if access.volatile);
        let is_watched = !self.is_fast || (is_volatile && self.machine.options.watch.is_some());
        let is_told_first = op.is_terminator() || op.call_site().is_some();
        if is_watched && is_told_first {
            self.general(Task::Observe);
        }
        if self.code.is_deferred[inst.index()] || (op == ir::Op::Phi && body[inst].flags.is_empty()) {
            return Ok(());
        }
        let (start, unpaid) = (self.code.ops.len(), self.unpaid);
        let is_call = op.call_site().is_some();
        if !self.is_fast || self.fast(inst).is_none() {
            self.code.ops.truncate(start);
            self.unpaid = unpaid;
            if is_call { self.call(inst) } else { _ = self.push_paying(fast::control::general, Source::default(), &[]) }
        }
        self.close(Task::Instruction);
        self.hold_to_promises(inst);
        if is_watched && !is_told_first {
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
        let check = (!promise.is_kept_if_clean()).then(|| {
            std::ptr::from_ref(self.machine.arena.alloc(Check::new(promise, self.machine.context, ty))) as u64
        });
        for index in 0..if promise.is_empty() { 0 } else { self.slot_count(ty) } {
            self.push(fast::control::check, Source::default(), &[value.at(index)]).numbers[0] = check.unwrap_or(0);
        }
    }

    fn hold_to_promises(&mut self, inst: Inst) {
        let (context, body) = (self.machine.context, self.body);
        let (ty, home, call) = (body[inst].ty, self.code.homes[inst.index()], body.as_call(context, inst));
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
        promises.iter().for_each(|promise| self.checks(promise, ty, home));
        self.close(Task::ResultPromise);
    }

    fn call(&mut self, inst: Inst) {
        let (call, home) = (
            self.body.as_call(self.machine.context, inst).expect("the instruction is a call"),
            self.code.homes[inst.index()],
        );
        let slots = |decoder: &mut Self, value| {
            let first = decoder.source(value)?;
            Some((0..decoder.slot_count(decoder.type_of(value))).map(move |index| first.at(index)))
        };
        let is_function =
            call.intrinsic(self.machine.context).is_none() && !call::is_assembly(self.machine.context, call.callee);
        let sources: Option<Vec<_>> =
            call.arguments.iter().take_while(|_| is_function).map(|&argument| slots(self, argument)).collect();
        match (sources, is_function.then(|| self.source(call.callee)).flatten()) {
            (Some(sources), Some(callee)) => {
                let site = self.code.calls.push_mut(Box::new(call::Site::new(sources.into_iter().flatten().collect())));
                let address = std::ptr::from_ref(&**site) as u64;
                self.calls.push(self.code.ops.len());
                self.push_paying(fast::control::call, home, &[callee]).numbers[0] = address;
            }
            _ => _ = self.push_paying(fast::control::general, home, &[]),
        }
    }
}
