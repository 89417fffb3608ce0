//! `loop-idiom`: loop idiom recognition. A loop of one block that only fills or copies memory becomes a call of
//! `memset` or `memcpy`.
//!
//! Needs the loops, and alias analysis for a copy. Preserves nothing.

use bezoar_ir::*;

use super::strides::Strides;
use super::{CanonicalLoop, LoopNest};
use crate::analysis::alias::{AliasAnalysis, ObjectKind};
use crate::analysis::{FunctionRef, PreservedAnalyses, effects};
use crate::context::PassContext;
use crate::utility::edges;

const MAX_INSTRUCTIONS: usize = 16;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    if !may_call_library(pass) {
        return PreservedAnalyses::all();
    }
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let function = pass.function();
    let are_disjoint = |pointers: [Value; 2]| {
        let aliases = pass.analysis::<AliasAnalysis>();
        let objects = pointers.map(|pointer| aliases.object(function, pointer));
        objects[0] != objects[1] && objects.iter().all(|&object| ObjectKind::of(function, object).is_identified())
    };
    let found: Vec<_> = nest.canonical_loops().filter_map(|loop_| Idiom::of(function, &loop_, &are_disjoint)).collect();
    found.iter().for_each(|idiom| idiom.replace(pass.context, pass.body));
    pass.counters.add("loops made calls", found.len());
    if found.is_empty() { nest.preserve_cfg(false) } else { PreservedAnalyses::none() }
}

/// The library's own functions must not call themselves.
fn may_call_library(pass: &PassContext<'_>) -> bool {
    let (function, own) = (pass.function(), pass.context.globals[pass.global].name());
    let names: [&[u8]; 3] = [b"memset", b"memcpy", b"memmove"];
    pass.target.description().has_library && names.into_iter().all(|name| name != own && function.allows_builtin(name))
}

struct Idiom {
    strides: Strides,
    store: Inst,
    /// The byte to fill with, or the address to copy from.
    source: Value,
    intrinsic: Intrinsic,
    element_size: i64,
}

impl Idiom {
    fn of(
        function: FunctionRef<'_>,
        loop_: &CanonicalLoop<'_>,
        are_disjoint: &dyn Fn([Value; 2]) -> bool,
    ) -> Option<Self> {
        let (context, body) = (function.context, function.body);
        if loop_.blocks.len() != 1 || loop_.insts(body).nth(MAX_INSTRUCTIONS).is_some() {
            return None;
        }
        let is_pure = |op| effects::is_arithmetic(op) || matches!(op, Op::Phi | Op::CondBr);
        let accesses: Vec<Inst> = loop_.insts(body).filter(|&inst| !is_pure(body.op(inst))).collect();
        let store = *accesses.last().filter(|&&last| matches!(body.op(last), Op::Store(it) if it.is_plain()))?;
        let strides = Strides::of(function, loop_)?;
        let [value, pointer] = body.first_operands(store);
        let ty = function.type_of(value);
        if ty != Type::PTR && (ty.is_composite() || ty.is_pointer()) {
            return None;
        }
        if 8 * context.store_size(ty) != context.bit_size(ty) {
            return None; // the store leaves bits unspecified
        }
        let element_size = context.store_size(ty) as i64;
        let is_dense =
            |pointer| function.type_of(pointer) == Type::PTR && strides.of_value(pointer) == Some(element_size);
        let (intrinsic, source) = match accesses[..] {
            [_] if ty == Type::I8 && loop_.is_invariant(body, value) => (Intrinsic::Memset, value),
            [_] if context.is_zero(value) => (Intrinsic::Memset, context.int(Type::I8, 0).into()),
            [_] if context.as_i64(value) == Some(-1) => (Intrinsic::Memset, context.int(Type::I8, -1).into()),
            [load, _] if value == load.into() && matches!(body.op(load), Op::Load(it) if it.is_plain()) => {
                let [source] = body.first_operands(load);
                if !is_dense(source) || !are_disjoint([source, pointer]) {
                    return None;
                }
                (Intrinsic::Memcpy, source)
            }
            _ => return None,
        };
        is_dense(pointer).then_some(Self { strides, store, source, intrinsic, element_size })
    }

    /// What is left of the loop is its last iteration, for the values that are used after it.
    fn replace(&self, context: &Context, body: &mut Body) {
        let (pointer, entrance) = (body.operands(self.store)[1], edges::terminator(body, self.strides.preheader));
        let mut builder = Builder::before(context, body, entrance);
        let backedge_count = self.strides.backedge_count(&mut builder);
        let [pointer, source] = [pointer, self.source].map(|value| self.strides.first(&mut builder, value));
        let count = builder.binary_int(BinaryOp::Add, backedge_count, 1);
        let size = builder.binary_int(BinaryOp::Mul, count, self.element_size);
        builder.intrinsic(self.intrinsic, Type::VOID, &[pointer, source, size, Constant::FALSE.into()]);
        self.strides.skip_to_last(&mut builder, backedge_count);
        body.remove_inst(self.store);
    }
}
