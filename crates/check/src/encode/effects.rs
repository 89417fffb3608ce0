//! What a call's attributes allow its callee to do.

use std::hash::{DefaultHasher, Hash, Hasher};

use bezoar_ir::{AttributeKind, Call, Context, Convention, Inst, MemoryEffects, Op, TailKind};

use super::globals::fingerprint;
use crate::Function;

#[derive(Clone, PartialEq, Eq)]
pub struct Effects {
    pub memory: MemoryEffects,
    pub frees: bool,
    /// Whether it may touch the caller's stack objects.
    pub sees_stack: bool,
    /// Of the arguments, and then of the operand bundles.
    pub arguments: Vec<Usage>,
    /// All else that has to stay the same: the convention, how arguments are passed, and which exceptions are caught.
    pub signature: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Usage {
    pub reads: bool,
    pub writes: bool,
    pub captures: bool,
}

const ANY_USAGE: Usage = Usage { reads: true, writes: true, captures: true };

pub fn memory_of(context: &Context, call: &Call<'_>) -> MemoryEffects {
    let [own, declared] =
        [call.site.attributes, call.callee_attributes(context)].map(|list| context.function_attributes(list).memory());
    if call.site.bundles.is_empty() || call.intrinsic(context).is_some() { own.intersect(declared) } else { own }
}

pub fn argument_has(context: &Context, call: &Call<'_>, index: usize, kind: AttributeKind) -> bool {
    [call.site.attributes, call.callee_attributes(context)]
        .iter()
        .any(|&list| context.parameter_attributes(list, index).has(kind))
}

impl Effects {
    /// An instruction that is no call may do anything.
    pub fn of(Function { context, body, .. }: Function<'_>, inst: Inst) -> Self {
        let Some(call) = body.as_call(context, inst) else {
            return Self {
                memory: MemoryEffects::ANY,
                frees: false,
                sees_stack: true,
                arguments: vec![ANY_USAGE; body.operands(inst).len()],
                signature: 0,
            };
        };
        let (lists, mut hasher) = ([call.site.attributes, call.callee_attributes(context)], DefaultHasher::new());
        let usage = |index: usize| {
            use AttributeKind::*;
            let has = |kind| argument_has(context, &call, index, kind);
            let copied = lists.iter().find_map(|&list| context.parameter_attributes(list, index).ty(ByVal));
            (copied.map(|ty| context.alloc_size(ty)), [SignExt, ZeroExt, InReg, Nest, StructRet].map(has))
                .hash(&mut hasher);
            let is_kept =
                lists.iter().any(|&list| context.parameter_attributes(list, index).number(Captures) == Some(0));
            let is_pointer = context.lane_type(body.type_of(context, call.arguments[index])).is_pointer();
            Usage {
                reads: !(is_pointer && has(ReadNone)),
                writes: !(has(ReadNone) || has(ReadOnly) || has(ByVal)),
                captures: !is_kept && !has(ByVal),
            }
        };
        let mut arguments: Vec<Usage> = (0..call.arguments.len()).map(usage).collect();
        for (tag, operands) in call.bundles() {
            (context.text(tag), operands.len()).hash(&mut hasher);
            arguments.extend(operands.iter().map(|_| ANY_USAGE));
        }
        for &operand in call.arguments {
            operand
                .as_metadata()
                .map(|metadata| super::claims::NodeHashes::default().of(context, metadata))
                .hash(&mut hasher);
        }
        let convention = if call.site.convention == Convention::C { None } else { Some(call.site.convention.0) };
        (convention, context.signature(call.site.ty).variadic).hash(&mut hasher);
        let pad = call
            .targets()
            .nth(1)
            .filter(|_| !call.has(context, AttributeKind::NoUnwind))
            .and_then(|target| body.first_non_phi(target));
        if let Some(pad) = pad.filter(|&pad| !body.operands(pad).is_empty()) {
            body.op(pad).hash(&mut hasher);
            body.operands(pad)
                .iter()
                .filter_map(|clause| clause.as_constant())
                .for_each(|clause| fingerprint(context, clause, &mut hasher));
        }
        let (memory, is_tail) =
            (memory_of(context, &call), matches!(body.op(inst), Op::Call(_, TailKind::Tail | TailKind::MustTail)));
        Self {
            memory,
            frees: memory.may_write() && !call.has(context, AttributeKind::NoFree),
            sees_stack: !is_tail,
            arguments,
            signature: hasher.finish(),
        }
    }

    /// Whether these allow all that `other` do, leaving aside the stack.
    pub fn includes(&self, other: &Self) -> bool {
        let covers = |(own, other): (&Usage, &Usage)| {
            own.reads >= other.reads && own.writes >= other.writes && own.captures >= other.captures
        };
        (self.signature, self.arguments.len()) == (other.signature, other.arguments.len())
            && self.memory.intersect(other.memory) == other.memory
            && self.frees >= other.frees
            && self.arguments.iter().zip(&other.arguments).all(covers)
    }
}
