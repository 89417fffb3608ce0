//! The properties of a callee that the inliner needs and that hold at every call site. They are computed once.

use std::sync::OnceLock;

use bezoar_ir::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::aliasing::{ExclusiveParameters, NamedScopes};
use crate::analysis::{Cfg, FunctionRef, Temperature, effects, temperatures};

/// Why a body only works in a stack frame of its own.
#[derive(Clone, Copy)]
pub enum NotInlinable {
    ComputedGoto,
    ReadsVariadicArguments,
    CallsSetjmp,
    NeedsOwnFrame(Intrinsic),
    Recursive,
}

pub struct Summary {
    pub cfg: Cfg,
    pub size: usize,
    /// The bytes of its slots of a fixed size.
    pub frame_size: u64,
    pub grows_stack: bool,
    pub has_funclets: bool,
    pub has_pads: bool,
    pub resumes: bool,
    pub has_unique_call: bool,
    pub has_guaranteed_tail_call: bool,
    /// Whether it reads or copies a `va_list`, whose layout depends on its convention.
    pub uses_variadic_list: bool,
    /// Whether it starts, resumes or destroys a coroutine.
    pub uses_coroutine: bool,
    /// The bits of the widest vector that one of its calls passes or returns.
    pub widest_passed_vector: u64,
    pub not_inlinable: Option<NotInlinable>,
    temperatures: OnceLock<Table<Block, Temperature>>,
    named_scopes: OnceLock<NamedScopes>,
    exclusive_parameters: OnceLock<ExclusiveParameters>,
}

impl Summary {
    pub fn new(context: &Context, function: Global, body: &Body) -> Self {
        let cfg = Cfg::new(body);
        let insts: Vec<Inst> = cfg.reverse_postorder().iter().flat_map(|&block| body.insts(block)).collect();
        let mut summary = Self {
            cfg,
            size: insts.len(),
            frame_size: 0,
            grows_stack: false,
            has_funclets: false,
            has_pads: false,
            resumes: false,
            has_unique_call: false,
            has_guaranteed_tail_call: false,
            uses_variadic_list: false,
            uses_coroutine: false,
            widest_passed_vector: 0,
            not_inlinable: None,
            temperatures: OnceLock::new(),
            named_scopes: OnceLock::new(),
            exclusive_parameters: OnceLock::new(),
        };
        insts.into_iter().for_each(|inst| summary.visit(context, function, body, inst));
        summary
    }

    /// The reachable blocks, in reverse postorder.
    pub fn order(&self) -> &[Block] {
        self.cfg.reverse_postorder()
    }

    pub fn temperature(&self, context: &Context, body: &Body, block: Block) -> Temperature {
        self.temperatures.get_or_init(|| temperatures(context, body, &self.cfg))[block]
    }

    pub fn named_scopes(&self, function: FunctionRef<'_>) -> &NamedScopes {
        self.named_scopes.get_or_init(|| NamedScopes::of(function))
    }

    pub fn exclusive_parameters(&self, function: FunctionRef<'_>) -> &ExclusiveParameters {
        self.exclusive_parameters.get_or_init(|| ExclusiveParameters::of(function, &self.cfg))
    }

    fn visit(&mut self, context: &Context, function: Global, body: &Body, inst: Inst) {
        match body.op(inst) {
            Op::Alloca { allocated, .. } if effects::is_static_alloca(body, inst) => {
                let count = context.as_u64(body.operands(inst)[0]).unwrap_or(1);
                self.frame_size = self.frame_size.saturating_add(context.alloc_size(allocated).saturating_mul(count));
            }
            Op::Alloca { .. } => self.grows_stack = true,
            Op::IndirectBr => self.not_inlinable = Some(NotInlinable::ComputedGoto),
            Op::CallBr(_) if body.operands(inst).iter().any(|&operand| is_label_address(context, operand)) => {
                self.not_inlinable = Some(NotInlinable::ComputedGoto)
            }
            Op::VaArg => self.uses_variadic_list = true,
            Op::LandingPad { .. } => self.has_pads = true,
            Op::Resume => self.resumes = true,
            Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad => (self.has_pads, self.has_funclets) = (true, true),
            op => {
                let Some(call) = body.as_call(context, inst) else { return };
                self.has_guaranteed_tail_call |= matches!(op, Op::Call(_, TailKind::MustTail));
                self.visit_call(context, function, body, &call);
            }
        }
    }

    fn visit_call(&mut self, context: &Context, function: Global, body: &Body, call: &Call<'_>) {
        use Intrinsic::*;
        self.has_unique_call |= call.has(context, AttributeKind::NoDuplicate);
        match call.intrinsic(context) {
            Some(VaCopy) => self.uses_variadic_list = true,
            Some(CoroId | CoroSubfnAddr) => self.uses_coroutine = true,
            Some(VaStart) => self.not_inlinable = Some(NotInlinable::ReadsVariadicArguments),
            Some(
                intrinsic @ (Localescape
                | EhReturnI32
                | EhReturnI64
                | IcallBranchFunnel
                | Gcroot
                | ExperimentalDeoptimize
                | ExperimentalGuard
                | ExperimentalConvergenceEntry),
            ) => self.not_inlinable = Some(NotInlinable::NeedsOwnFrame(intrinsic)),
            _ if effects::returns_twice(context, call) => self.not_inlinable = Some(NotInlinable::CallsSetjmp),
            _ if call.callee == function.into() => self.not_inlinable = Some(NotInlinable::Recursive),
            Some(_) => {}
            None => {
                self.widest_passed_vector = self.widest_passed_vector.max(widest_passed_vector(context, body, call))
            }
        }
    }
}

fn is_label_address(context: &Context, value: Value) -> bool {
    value.as_constant().is_some_and(|it| matches!(context.constant_kind(it), ConstantKind::BlockAddress { .. }))
}

/// No register that a call needs for one of its vectors has more bits than this. Inline assembly follows no convention.
pub fn widest_passed_vector(context: &Context, body: &Body, call: &Call<'_>) -> u64 {
    let passed = call.arguments.iter().map(|&argument| body.type_of(context, argument));
    let widest = widest_vector(context, passed.chain([context.signature(call.site.ty).result]));
    let is_assembly = |callee| matches!(context.constant_kind(callee), ConstantKind::InlineAssembly(_));
    if widest > 0 && call.callee.as_constant().is_some_and(is_assembly) { 0 } else { widest }
}

/// The same for the vectors in `types`. Their lanes may be passed as wider ones, of a byte or more.
pub fn widest_vector(context: &Context, types: impl Iterator<Item = Type>) -> u64 {
    let mut pending: SmallVec<[Type; 4]> = types.filter(|ty| ty.is_composite()).collect();
    let (mut widest, mut seen) = (0, FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match context.type_kind(ty) {
            TypeKind::Vector(vector) => {
                let lane = context.bit_size(vector.element).next_power_of_two().max(8);
                widest = widest.max(lane * u64::from(vector.lanes).next_power_of_two());
            }
            TypeKind::Struct(structure)
                if structure.fields().iter().any(|field| field.is_composite()) && seen.insert(ty) =>
            {
                pending.extend_from_slice(structure.fields());
            }
            TypeKind::Array { element, .. } => pending.push(element),
            _ => {}
        }
    }
    widest
}
