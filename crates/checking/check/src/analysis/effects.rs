//! Summarises what a call's attributes allow its callee to do. Two calls match only if their summaries do.

use bezoar_ir::{AttributeKind, Call, Inst, MemoryAccess, MemoryEffects, MemoryLocation, Op, TailKind};

use super::call_attributes::{argument_has, memory_of};
use super::function::FunctionInfo;
use crate::Function;
use crate::fingerprint::hash_of;
use crate::roles::Role;

#[derive(Clone, PartialEq, Eq)]
pub struct CallEffects {
    pub memory: MemoryEffects,
    pub freeing: Freeing,
    /// Whether it may take or release a lock, and so let other threads use memory that it cannot use itself.
    pub may_synchronise: bool,
    /// Of the arguments, and then of the operand bundles.
    pub arguments: Vec<ArgumentEffects>,
    /// All else that has to stay the same, such as how arguments are passed and which exceptions are caught.
    pub signature: u64,
}

/// How an object may come to be freed during a call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freeing {
    Never,
    ByAnotherThread,
    ByCallee,
}

impl Freeing {
    pub fn under(has: impl Fn(AttributeKind) -> bool) -> Self {
        match (has(AttributeKind::NoFree), has(AttributeKind::NoSync)) {
            (true, true) => Self::Never,
            (true, false) => Self::ByAnotherThread,
            (false, _) => Self::ByCallee,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ArgumentEffects {
    pub reads: bool,
    pub writes: bool,
    pub captures: bool,
}

const ANY_USAGE: ArgumentEffects = ArgumentEffects { reads: true, writes: true, captures: true };

fn usage(Function { context, body, .. }: Function<'_>, call: &Call<'_>, index: usize) -> ArgumentEffects {
    use AttributeKind::*;
    let has = |kind| argument_has(context, call, index, kind);
    let lists = [call.site.attributes, call.callee_attributes(context)];
    let is_kept = lists.iter().any(|&list| context.parameter_attributes(list, index).number(Captures) == Some(0));
    let is_pointer = context.lane_type(body.type_of(context, call.arguments[index])).is_pointer();
    ArgumentEffects {
        reads: !(is_pointer && has(ReadNone)) || has(ByVal),
        writes: !(has(ReadNone) || has(ReadOnly) || has(ByVal)),
        captures: !is_kept && !has(ByVal),
    }
}

fn signature(info: &FunctionInfo<'_>, inst: Inst, call: &Call<'_>) -> u64 {
    let Function { context, body, .. } = info.function;
    let fingerprints = &info.fingerprints;
    let site = call.site;
    let passing = fingerprints.passing(site.ty, site.convention, site.attributes, call.arguments.len());
    let settings = fingerprints.attributes(context.function_attributes(site.attributes), Role::Setting);
    let tail = match body.op(inst) {
        Op::Call(_, kind @ (TailKind::MustTail | TailKind::NoTail)) => Some(kind),
        _ => None,
    };
    let bundles: Vec<_> = call.bundles().map(|(tag, operands)| (context.text(tag), operands.len())).collect();
    let operands = call.arguments.iter().chain(call.bundles().flat_map(|(_, operands)| operands));
    let operands: Vec<_> = operands
        .map(|&it| {
            it.as_metadata()
                .map_or_else(|| fingerprints.ty(body.type_of(context, it)), |node| fingerprints.metadata(node))
        })
        .collect();
    let pad = if call.has(context, AttributeKind::NoUnwind) { None } else { call.targets().nth(1) };
    let pad = pad.and_then(|target| body.first_non_phi(target)).filter(|&pad| !body.operands(pad).is_empty());
    let caught = pad.map(|pad| {
        let clauses = body.operands(pad).iter().filter_map(|clause| clause.as_constant());
        (body.op(pad), clauses.map(|clause| fingerprints.constant(clause)).collect::<Vec<_>>())
    });
    hash_of((passing, settings, tail, bundles, operands, caught))
}

impl CallEffects {
    /// An instruction that is no call may do anything, but for freeing.
    pub fn of(info: &FunctionInfo<'_>, inst: Inst) -> Self {
        let Function { context, body, .. } = info.function;
        let Some(call) = body.as_call(context, inst) else {
            let arguments = vec![ANY_USAGE; body.operands(inst).len()];
            return Self {
                memory: MemoryEffects::ANY,
                freeing: Freeing::ByAnotherThread,
                may_synchronise: false,
                arguments,
                signature: 0,
            };
        };
        let bundled = call.bundles().flat_map(|(_, operands)| operands).map(|_| ANY_USAGE);
        let memory = memory_of(context, &call);
        Self {
            memory,
            may_synchronise: memory.may_write()
                && memory.at(MemoryLocation::Other) != MemoryAccess::ReadWrite
                && !call.has(context, AttributeKind::NoSync)
                && call.intrinsic(context) != Some(bezoar_ir::Intrinsic::Trap),
            freeing: if memory.may_write() { Freeing::under(|kind| call.has(context, kind)) } else { Freeing::Never },
            arguments: (0..call.arguments.len()).map(|it| usage(info.function, &call, it)).chain(bundled).collect(),
            signature: signature(info, inst, &call),
        }
    }

    /// Whether these allow all that `other` do.
    pub fn includes(&self, other: &Self) -> bool {
        let covers = |(own, other): (&ArgumentEffects, &ArgumentEffects)| {
            own.reads >= other.reads && own.writes >= other.writes && own.captures >= other.captures
        };
        (self.signature, self.arguments.len()) == (other.signature, other.arguments.len())
            && self.memory.intersect(other.memory) == other.memory
            && self.freeing >= other.freeing
            && self.arguments.iter().zip(&other.arguments).all(covers)
    }
}
