//! What a callee knows about aliasing, and would lose by being inlined: its `noalias` parameters and its alias scopes.
//!
//! The callee's own passes have used this already. It is only kept for the vectorisers, which run after all inlining,
//! and for whatever the caller's arguments bring about in its loops. So only loops count, and blocks that compute and
//! store several values.

use bezoar_ir::{AttachmentKind, AttributeKind, Block, Inst, Metadata, Op, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::analysis::alias::{AliasAnalysis, Location, MemoryOp, declared_scopes, domain_of, scopes_in};
use crate::analysis::{Analyses, Cfg, FunctionRef};

/// A callee with more scopes keeps none.
const MAX_SCOPES: usize = 256;
const MAX_PARAMETERS: usize = 16;

/// A set of [`ExclusiveParameters::indices`], by their positions.
pub type ParameterSet = u32;

/// The `noalias` parameters that tell some accesses apart, of which one is a write.
#[derive(Default)]
pub struct ExclusiveParameters {
    pub indices: SmallVec<[u32; 4]>,
    pub useful: ParameterSet,
    pub accesses: Vec<ExclusiveAccess>,
}

#[derive(Clone, Copy)]
pub struct ExclusiveAccess {
    pub inst: Inst,
    /// The parameters that its pointers are based on. It is empty unless each pointer is based on one.
    pub through: ParameterSet,
    /// Those that none of its pointers is based on.
    pub apart: ParameterSet,
    writes: bool,
}

impl ExclusiveParameters {
    pub fn of(function: FunctionRef<'_>, cfg: &Cfg) -> Self {
        let body = function.body;
        let is_exclusive = |&index: &u32| {
            let attributes = function.parameter_attributes(index);
            attributes.has(AttributeKind::NoAlias) && !attributes.has(AttributeKind::ByVal)
        };
        let indices = (0..body.parameters.len() as u32).filter(is_exclusive).take(MAX_PARAMETERS).collect();
        let mut found = Self { indices, ..Self::default() };
        let blocks = cfg.reverse_postorder();
        if found.indices.is_empty() || !(has_cycle(cfg) || blocks.iter().any(|&it| stores_results(function, it))) {
            return found;
        }
        let aliases = Analyses::new(function.context, function.global).get::<AliasAnalysis>(body);
        for &block in blocks.iter().filter(|&&it| aliases.may_repeat(it) || stores_results(function, it)) {
            body.insts(block).for_each(|inst| found.visit(function, &aliases, inst));
        }
        let union = |set: fn(&ExclusiveAccess) -> ParameterSet, only_writes: bool| {
            found.accesses.iter().filter(|it| it.writes || !only_writes).map(set).fold(0, |all, set| all | set)
        };
        found.useful = (union(|it| it.through, true) & union(|it| it.apart, false))
            | (union(|it| it.through, false) & union(|it| it.apart, true));
        found
    }

    fn visit(&mut self, function: FunctionRef<'_>, aliases: &AliasAnalysis, inst: Inst) {
        let (ends, writes) = match aliases.memory_op(function, inst) {
            Some(MemoryOp::Load(from)) => ([from; 2], false),
            Some(MemoryOp::Store(to) | MemoryOp::Fill(to)) => ([to; 2], true),
            Some(MemoryOp::Copy { to, from }) => ([to, from], true),
            _ => return,
        };
        let those = |test: &dyn Fn(&Location, Value) -> bool| {
            ends.map(|end| {
                let bits = self.indices.iter().rev().map(|&index| test(&end, Value::parameter(index)));
                bits.fold(0, |set: ParameterSet, bit| set << 1 | ParameterSet::from(bit))
            })
        };
        let through = those(&|end, parameter| end.object == parameter);
        let apart = those(&|end, parameter| !aliases.may_lie_in(function, inst, end, parameter));
        let through = if through.contains(&0) { 0 } else { through[0] | through[1] };
        self.accesses.push(ExclusiveAccess { inst, through, apart: apart[0] & apart[1], writes });
    }
}

fn has_cycle(cfg: &Cfg) -> bool {
    let mut is_visited = bezoar_ir::Table::<Block, bool>::filled(false, cfg.block_id_count());
    cfg.reverse_postorder().iter().any(|&block| {
        is_visited[block] = true;
        cfg.successors(block).iter().any(|&next| is_visited[next])
    })
}

/// Whether a block stores the results of two equal operations to one object, with a load between them.
fn stores_results(function: FunctionRef<'_>, block: Block) -> bool {
    let body = function.body;
    let (mut latest, mut has_loaded) = (None, false);
    body.insts(block).any(|inst| match (body.op(inst), body.operands(inst)) {
        (Op::Store(_), &[value, pointer]) => {
            let computed = value.as_inst().filter(|&it| !matches!(body.op(it), Op::Load(_) | Op::Phi));
            let own = computed.map(|it| (body.op(it), body[it].ty, function.split_offset(pointer).0));
            let is_repeat = has_loaded && own.is_some() && own == latest;
            (latest, has_loaded) = (own, false);
            is_repeat
        }
        (op, _) => {
            has_loaded |= matches!(op, Op::Load(_));
            false
        }
    })
}

/// The alias scopes that a body names.
#[derive(Default)]
pub struct NamedScopes {
    /// In the order of their first mention.
    pub all: Vec<Metadata>,
    /// Those whose domains the body never declares. They begin anew with each call.
    pub undeclared: Vec<Metadata>,
    /// Whether they tell any accesses apart, and are not too many.
    pub are_worth_keeping: bool,
}

impl NamedScopes {
    pub fn of(FunctionRef { context, body, .. }: FunctionRef<'_>) -> Self {
        let mut named = Self::default();
        if !body.may_have_attachment(|it| matches!(it.kind, AttachmentKind::ALIAS_SCOPE | AttachmentKind::NOALIAS)) {
            return named;
        }
        let mut seen = FxHashSet::default();
        let [mut declared, mut entered, mut excluded]: [FxHashSet<Metadata>; 3] = Default::default();
        for inst in body.all_insts() {
            for (list, kind) in [
                (declared_scopes(context, body, inst), &mut declared),
                (body.attachment(inst, AttachmentKind::ALIAS_SCOPE), &mut entered),
                (body.attachment(inst, AttachmentKind::NOALIAS), &mut excluded),
            ] {
                for scope in list.into_iter().flat_map(|list| scopes_in(context, list)) {
                    kind.insert(scope);
                    if seen.insert(scope) {
                        named.all.push(scope);
                    }
                }
            }
        }
        let domains: FxHashSet<_> = declared.into_iter().map(|scope| domain_of(context, scope)).collect();
        named.undeclared = named.all.iter().copied().filter(|&it| !domains.contains(&domain_of(context, it))).collect();
        named.are_worth_keeping = named.all.len() <= MAX_SCOPES && !entered.is_disjoint(&excluded);
        named
    }
}
