//! Collects static facts about one function: its loops, its calls, and which of its allocas escape.

use bezoar_ir::analysis::{Dominators, Flow, Loop, Loops};
use bezoar_ir::{
    Access, Align, AttachmentKind, AttributeKind, Attributes, Block, CastOp, Flags, Id, Inst, Intrinsic, Metadata, Op,
    Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::call_attributes::memory_of;
use super::types::scalar_types;
use crate::fingerprint::Fingerprints;
use crate::stop::{Result, unsupported};
use crate::{Function, roles};

pub struct FunctionInfo<'a> {
    pub function: Function<'a>,
    pub fingerprints: Fingerprints<'a>,
    pub loops: Loops,
    /// In reverse postorder of their headers.
    pub loop_order: Vec<Loop>,
    /// The blocks of a loop, or of none, in reverse postorder. Of an inner loop there is only the header.
    pub regions: FxHashMap<Option<Loop>, Vec<Block>>,
    /// The values of each loop that are used outside it.
    pub live_out: FxHashMap<Loop, Vec<Inst>>,
    /// The loops that may change memory.
    pub writing_loops: FxHashSet<Loop>,
    /// The instructions that interact with the environment, in the order of the text, each with its callee's name.
    pub calls: Vec<(Inst, String)>,
    pub allocas: Vec<Inst>,
    /// The allocas whose addresses are used for more than access.
    pub escaping: FxHashSet<Inst>,
    pub escaping_parameters: FxHashSet<u32>,
    /// Whether a parameter is a vector or an aggregate with pointers in it.
    pub has_packed_pointers: bool,
    pub has_writable_parameter: bool,
    /// The allocas that have lifetime markers, each with the innermost loop of each.
    pub lifetimes: FxHashMap<Inst, Vec<Option<Loop>>>,
    /// Those of them that are dead until a marker starts them.
    pub started: FxHashSet<Inst>,
    pub restores_stack: bool,
    /// Whether it turns a pointer into a number, or compares it with another than null.
    pub looks_at_addresses: bool,
    /// Whether it copies or fills memory in a way that must not become a call to the library.
    pub has_inline_blocks: bool,
    pub pad_type: Option<Type>,
}

impl<'a> FunctionInfo<'a> {
    pub fn new(function: Function<'a>, fingerprints: Fingerprints<'a>) -> Result<Self> {
        let body = function.body;
        let flow = Flow::new(function.body);
        let dominators = Dominators::new(&flow);
        let loops = Loops::new(&flow, &dominators);
        let mut info = Self {
            function,
            fingerprints,
            loops,
            loop_order: Vec::new(),
            regions: FxHashMap::default(),
            live_out: FxHashMap::default(),
            writing_loops: FxHashSet::default(),
            calls: Vec::new(),
            allocas: Vec::new(),
            escaping: FxHashSet::default(),
            escaping_parameters: FxHashSet::default(),
            has_packed_pointers: false,
            has_writable_parameter: false,
            lifetimes: FxHashMap::default(),
            started: FxHashSet::default(),
            restores_stack: false,
            looks_at_addresses: false,
            has_inline_blocks: false,
            pad_type: None,
        };
        for (index, &ty) in body.parameters.iter().enumerate() {
            let has_pointer = scalar_types(function.context, ty)?.iter().any(|lane| lane.is_pointer());
            info.has_packed_pointers |= has_pointer && !ty.is_pointer();
            info.has_writable_parameter |= info.parameter(index).has(AttributeKind::Writable);
        }
        let mut is_done = vec![false; body.block_id_count()];
        for &block in flow.reverse_postorder() {
            is_done[block.index()] = true;
            if flow.successors(block).iter().any(|&next| is_done[next.index()] && !dominators.dominates(next, block)) {
                return unsupported("a loop with several entries");
            }
            info.add_block(block);
        }
        let insts: Vec<Inst> = body.all_insts().filter(|&inst| flow.is_reachable(body.block_of(inst))).collect();
        insts.iter().for_each(|&inst| info.add_inst(inst));
        for values in info.live_out.values_mut() {
            values.sort_unstable();
            values.dedup();
        }
        info.find_escapes(&insts);
        Ok(info)
    }

    pub fn attributes(&self) -> &'a Attributes {
        self.function.context.function_attributes(self.function.context.function(self.function.global).attributes)
    }

    pub fn result(&self) -> &'a Attributes {
        self.function.context.result_attributes(self.function.context.function(self.function.global).attributes)
    }

    pub fn parameter(&self, index: usize) -> &'a Attributes {
        self.function
            .context
            .parameter_attributes(self.function.context.function(self.function.global).attributes, index)
    }

    pub fn has(&self, kind: AttributeKind) -> bool {
        self.attributes().has(kind)
    }

    /// Whether an alloca may be dead at some time before the function returns.
    pub fn may_end(&self, alloca: Inst) -> bool {
        self.restores_stack || self.lifetimes.contains_key(&alloca)
    }

    /// A loop and those around it.
    pub fn nest(&self, innermost: Option<Loop>) -> impl Iterator<Item = Loop> {
        std::iter::successors(innermost, |&inner| self.loops.loops[inner].parent)
    }

    /// The entries of an `!llvm.loop`, which names itself first.
    pub fn loop_properties(&self, list: Metadata) -> impl Iterator<Item = Metadata> + use<'a> {
        let entries = self.function.context.metadata.as_tuple(list).into_iter().flatten().flatten();
        entries.copied().filter(move |&entry| entry != list)
    }

    /// For each way back to a loop's header, whether it is promised to end or to have effects.
    pub fn must_progress(&self, own: Loop) -> Vec<bool> {
        let Function { context, body, .. } = self.function;
        let header = self.loops.loops[own].header;
        let is_promised = |latch: Block| {
            let list = body.terminator(latch).and_then(|inst| body.attachment(inst, AttachmentKind::LOOP));
            let mut properties = list.into_iter().flat_map(|list| self.loop_properties(list));
            self.has(AttributeKind::MustProgress)
                || self.has(AttributeKind::WillReturn)
                || properties.any(|property| roles::loop_property_name(context, property) == roles::MUST_PROGRESS)
        };
        let is_latch =
            |&block: &Block| self.loops.contains(own, block) && body.successors(block).any(|it| it == header);
        body.blocks().filter(is_latch).map(is_promised).collect()
    }

    /// Whether every exception enters a landing pad.
    pub fn takes_all_exceptions(&self, pad: Block) -> bool {
        let Function { context, body, .. } = self.function;
        let takes_all = |&clause: &Value| match body.type_of(context, clause) {
            ty if ty.is_pointer() => context.is_zero(clause),
            filter => context.element_count(filter) == 0,
        };
        body.first_non_phi(pad).is_none_or(|inst| {
            body.op(inst) != Op::LandingPad { cleanup: false } || body.operands(inst).iter().any(takes_all)
        })
    }

    fn add_block(&mut self, block: Block) {
        let innermost = self.loops.innermost(block);
        self.regions.entry(innermost).or_default().push(block);
        if let Some(own) = innermost
            && self.loops.is_header(block)
        {
            self.regions.entry(self.loops.loops[own].parent).or_default().push(block);
            self.loop_order.push(own);
        }
    }

    fn add_inst(&mut self, inst: Inst) {
        let Function { context, body, .. } = self.function;
        let block = self.function.body.block_of(inst);
        for used in body.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
            let left: Vec<_> = self
                .nest(self.loops.innermost(body.block_of(used)))
                .take_while(|&it| !self.loops.contains(it, block))
                .collect();
            left.into_iter().for_each(|own| self.live_out.entry(own).or_default().push(used));
        }
        let intrinsic = body.intrinsic(context, inst);
        let name = self.external_name(inst);
        match body.op(inst) {
            Op::Alloca { .. } => self.allocas.push(inst),
            Op::ICmp(_) | Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr) => {
                let is_address =
                    |&it| context.lane_type(body.type_of(context, it)).is_pointer() && !context.is_zero(it);
                self.looks_at_addresses |= body.operands(inst).iter().all(is_address);
            }
            Op::LandingPad { .. } => self.pad_type = Some(body[inst].ty),
            Op::Resume => self.pad_type = Some(body.type_of(context, body.operands(inst)[0])),
            _ if matches!(intrinsic, Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
                && let Some(slot) = body.operands(inst)[1].as_inst() =>
            {
                self.lifetimes.entry(slot).or_default().push(self.loops.innermost(block));
                if intrinsic == Some(Intrinsic::LifetimeStart) {
                    self.started.insert(slot);
                }
            }
            _ if matches!(intrinsic, Some(Intrinsic::MemcpyInline | Intrinsic::MemsetInline)) => {
                self.has_inline_blocks = true
            }
            _ if intrinsic == Some(Intrinsic::Stackrestore) => self.restores_stack = true,
            _ => {}
        }
        if name.is_some() || matches!(body.op(inst), Op::Store(_)) || intrinsic.is_some_and(is_access) {
            self.writing_loops.extend(self.nest(self.loops.innermost(block)).collect::<Vec<_>>());
        }
        self.calls.extend(name.map(|name| (inst, name)));
    }

    /// What stands for the callee of an instruction that interacts with the environment; empty for an indirect call.
    pub fn external_name(&self, inst: Inst) -> Option<String> {
        let Function { context, body, .. } = self.function;
        let op = self.function.body.op(inst);
        let Some(call) = body.as_call(context, inst) else {
            let scope = match op {
                Op::Load(access) | Op::Store(access) if access.is_plain() => return None,
                Op::Load(access) | Op::Store(access) | Op::CmpXchg { access, .. } | Op::AtomicRmw { access, .. } => {
                    access.scope
                }
                Op::Fence { scope, .. } => scope,
                Op::VaArg => Access::plain(Align::ONE).scope,
                _ => return None,
            };
            let types =
                body.operands(inst).iter().map(|&operand| body.type_of(context, operand)).chain([body[inst].ty]);
            let types: Vec<u64> = types.map(|ty| self.fingerprints.ty(ty)).collect();
            return Some(format!("{op:?} {types:?} {}", context.sync_scope_name(scope).escape_ascii()));
        };
        let is_volatile = call.arguments.get(3).is_some_and(|&flag| !context.is_zero(flag));
        let is_modelled = |intrinsic| match intrinsic {
            Intrinsic::Assume | Intrinsic::ExperimentalNoaliasScopeDecl => true,
            _ => (is_access(intrinsic) && !is_volatile) || !memory_of(context, &call).may_write(),
        };
        let name = match call.callee.as_constant().map(|callee| (callee.as_global(), context.constant_kind(callee))) {
            Some((Some(global), _)) => self.fingerprints.symbol(global),
            Some((_, bezoar_ir::ConstantKind::InlineAssembly(assembly))) => format!("{assembly:?}"),
            _ => String::new(),
        };
        (!call.intrinsic(context).is_some_and(is_modelled)).then_some(name)
    }

    fn find_escapes(&mut self, insts: &[Inst]) {
        let body = self.function.body;
        let mut pending: Vec<Value> = Vec::new();
        for &inst in insts {
            let is_inside = self.external_name(inst).is_none();
            pending.extend(match body.op(inst) {
                // Induction forgets what it points to.
                Op::Phi if self.loops.is_header(body.block_of(inst)) => body.operands(inst),
                // Out of bounds, it depends on the address whether an offset wraps.
                Op::GetElementPtr { .. } if forbids_only_wrapping(body[inst].flags) => body.operands(inst),
                Op::GetElementPtr { .. } | Op::Phi | Op::Select if body[inst].ty.is_pointer() => &[],
                Op::Load(_) if is_inside => &[],
                Op::Store(_) if is_inside => &body.operands(inst)[..1],
                _ if is_inside && body.intrinsic(self.function.context, inst).is_some_and(is_access) => &[],
                _ => body.operands(inst),
            });
        }
        while let Some(value) = pending.pop() {
            self.escaping_parameters.extend(value.as_parameter());
            let Some(inst) = value.as_inst() else { continue };
            let is_new = self.escaping.insert(inst);
            if is_new && matches!(body.op(inst), Op::GetElementPtr { .. } | Op::Phi | Op::Select) {
                pending.extend(body.operands(inst));
            }
        }
    }
}

fn forbids_only_wrapping(flags: Flags) -> bool {
    flags.intersects(Flags::NUW | Flags::NUSW) && !flags.contains(Flags::INBOUNDS)
}

fn is_access(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Memcpy | MemcpyInline | Memmove | Memset | MemsetInline | LifetimeStart | LifetimeEnd)
        || matches!(intrinsic, MaskedLoad | MaskedStore | MaskedGather | MaskedScatter)
}
